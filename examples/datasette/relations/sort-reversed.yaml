id: sort-reversed
template: A7
anchoredOn: { schema: id is the primary key }
projection: rows
source:
  - goto: /garden/plantings?crop=pea&_sort=id
sort:
  - goto: /garden/plantings?crop=pea&_sort_desc=id
reversed: true
falsifiedBy:
  - mutant: "6b1961792ed8"
    operator: "sort-direction"
    at: "site-packages/datasette/views/table.py:338"
    diff: |
      -order_by = f"{escape_sqlite(sort_desc)} desc"
      +order_by = f"{escape_sqlite(sort_desc)} asc"
    shows: "the items are the same, but not in the reverse order"
    relation: "b4002d0fe1c2fee016d02a49"
    code: "2dcf303ec5d459fd991280b4"
