id: facets-narrow
template: A1
anchoredOn: { code: facet filters are joined with AND }
projection: product-list
source:
  - goto: /search
  - check: { role: checkbox, name: Computers }
narrow:
  - check: { role: checkbox, name: Photo }
