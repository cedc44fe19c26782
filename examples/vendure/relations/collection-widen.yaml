id: collection-widen
template: A2
anchoredOn: { data: Computers is a child of Electronics }
widens: collection
projection: product-list
source:
  - goto: /search?collection=computers
widen:
  - click: { role: link, name: Electronics, exact: true }
