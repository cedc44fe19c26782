id: order-others-code
template: C2
anchoredOn: { code: orderByCode refuses another signed-in customer }
projection: heading
user: buyer
other: other
source:
  - flow: add-laptop
  - flow: ship
  - flow: pay
  - capture: { as: code, pattern: '/order/(\w+)' }
open:
  - goto: /order/${code}
