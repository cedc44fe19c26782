id: coupon-repeat
template: B2
anchoredOn: { code: applyCouponCode returns early for a code that the order has }
declares: { idempotent: an order holds a code once }
projection: coupons
source:
  - flow: add-laptop
action:
  - fill: { label: Coupon, value: SAVE10 }
  - click: { role: button, name: Apply }
falsifiedBy:
  - mutant: "ae3fc103ff9a"
    operator: "delete-statement"
    at: "node_modules/@vendure/core/dist/service/services/order.service.js:815"
    diff: |
      -return order;
    shows: "the run “twice in turn” lists 2 rows, 1 distinct"
    relation: "dd7962cecdfc778a55cc8825"
    code: "388cca5a3a28a7b1a52c6ced"
