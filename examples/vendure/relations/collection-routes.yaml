id: collection-routes
template: B3
anchoredOn: { data: the collection Computers is defined by that facet }
projection: product-list
source:
  - goto: /search?collection=computers
route:
  - goto: /search
  - check: { role: checkbox, name: Computers }
