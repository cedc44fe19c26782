id: cart-grow
template: B4
anchoredOn: { requirement: each product adds its price }
declares: { noPromotion: the only promotion needs a coupon }
projection: cart
source:
  - flow: add-laptop
add:
  - flow: add-tripod
