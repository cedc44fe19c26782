id: categories-partition
template: A4
anchoredOn: { data: the sample products have three top categories }
declares: { partition: products.csv gives each product exactly one of them }
projection: product-list
source:
  - goto: /search
parts: [Electronics, Home & Garden, Sports & Outdoor]
part:
  - check: { role: checkbox, name: "${part}", exact: true }
