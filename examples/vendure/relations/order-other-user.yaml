id: order-other-user
template: B6
anchoredOn: { code: the Shop API gives an order only to its customer }
declares: { noRight: the other customer is no administrator }
projection: heading
user: buyer
other: other
setup:
  - flow: add-laptop
source:
  - goto: /order/1
