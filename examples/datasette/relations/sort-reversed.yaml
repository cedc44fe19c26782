id: sort-reversed
template: A7
anchoredOn: { schema: id is the primary key }
projection: rows
source:
  - goto: /garden/plantings?crop=pea&_sort=id
sort:
  - goto: /garden/plantings?crop=pea&_sort_desc=id
reversed: true
