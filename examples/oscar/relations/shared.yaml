version: 1

projections:
  products:
    items: { css: article.product_pod }
    key: { css: h3 a, attribute: href }
    fields:
      price: { css: .price_color, type: money }
    count: { css: form strong }
    next: { role: link, name: next }
    empty: { text: No products found }
