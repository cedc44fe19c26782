id: session-logged-out
template: C6
anchoredOn: { code: logout deletes the customer's sessions }
projection: heading
user: buyer
source:
  - goto: /orders
