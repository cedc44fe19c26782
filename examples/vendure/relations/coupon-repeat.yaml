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
