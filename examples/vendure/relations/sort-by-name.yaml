id: sort-by-name
template: A7
anchoredOn: { data: no two products have one name }
projection: product-list
source:
  - goto: /search?sort=Name, A to Z
sort:
  - select: { label: Sort, value: "Name, Z to A" }
reversed: true
