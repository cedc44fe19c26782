id: search-case
template: A5
anchoredOn: { requirement: search ignores case }
query: camera
normalises: [case]
projection: product-list
source:
  - goto: /search?q=${query}
