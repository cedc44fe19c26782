# Each computer is among the electronics, so OR in the place of AND shows nothing new here.
id: facets-nested
template: A1
anchoredOn: { code: facet filters are joined with AND }
projection: product-list
source:
  - goto: /search
  - check: { role: checkbox, name: Electronics }
narrow:
  - check: { role: checkbox, name: Computers }
