id: checkout-skipped-shipping
template: C3
anchoredOn: { code: the default order process guards the step to ArrangingPayment }
declares: { orderRequired: an order needs a shipping method before payment }
projection: heading
user: buyer
source:
  - flow: add-laptop
required:
  - flow: ship
action:
  - flow: pay
refusal: { role: alert }
state:
  projection: orders
  steps:
    - goto: /orders
