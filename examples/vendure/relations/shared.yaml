version: 1

projections:
  product-list:
    items: { testId: product-card }
    key: { role: link, attribute: href }
    fields: { price: { testId: price, type: money } }
    count: { testId: result-count }
    next: { css: "a[rel=next]" }
    empty: { text: No results }
  cart:
    items: { testId: line }
    key: { testId: name }
    fields: { quantity: { testId: quantity, type: number } }
    values: { subtotal: { testId: subtotal, type: money } }
    empty: { text: Your cart is empty }
  # A repeated coupon leaves the total alone, so the codes are read as a list.
  coupons:
    items: { testId: coupon }
    values: { total: { testId: total, type: money } }
    empty: { text: No coupon yet }
  orders:
    items: { testId: order }
    empty: { text: No orders }
  heading:
    values: { heading: { role: heading } }

flows:
  add-laptop:
    - goto: /product/laptop
    - click: { role: button, name: Add to cart }
  add-tripod:
    - goto: /product/tripod
    - click: { role: button, name: Add to cart }
  ship:
    - goto: /shipping
    - click: { role: button, name: Standard Shipping }
  pay:
    - goto: /payment
    - click: { role: button, name: Pay }

users:
  buyer:
    login:
      - goto: /sign-in
      - fill: { label: Email, value: buyer@example.test }
      - fill: { label: Password, env: BUYER_PASSWORD }
      - click: { role: button, name: Sign in }
    logout:
      - click: { role: button, name: Sign out }
  other:
    login:
      - goto: /sign-in
      - fill: { label: Email, value: other@example.test }
      - fill: { label: Password, env: OTHER_PASSWORD }
      - click: { role: button, name: Sign in }

pages:
  login: { role: heading, name: Sign in }
