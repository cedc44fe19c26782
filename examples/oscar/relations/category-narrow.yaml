id: category-narrow
template: A1
anchoredOn: { requirement: a search within the shop finds only its own products }
projection: products
source:
  - goto: /search/?q=map
narrow:
  - goto: /search/?q=map+12
