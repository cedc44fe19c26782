id: sort-by-name
template: A7
anchoredOn: { data: no two products have one name }
projection: product-list
source:
  - goto: /search?sort=Name, A to Z
sort:
  - select: { label: Sort, value: "Name, Z to A" }
reversed: true
falsifiedBy:
  - mutant: "c1dc0a2f0150"
    operator: "sort-direction"
    at: "node_modules/@vendure/core/dist/plugin/default-search-plugin/search-strategy/sqlite-search-strategy.js:74"
    diff: |
      -qb.addOrderBy('si.productName COLLATE NOCASE', sort.name);
      +qb.addOrderBy('si.productName COLLATE NOCASE');
    shows: "the items are the same, but not in the reverse order"
    relation: "e951d5b5b024ef13a6d32a3f"
    code: "388cca5a3a28a7b1a52c6ced"
