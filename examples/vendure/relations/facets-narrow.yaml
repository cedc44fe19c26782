id: facets-narrow
template: A1
anchoredOn: { code: facet filters are joined with AND }
projection: product-list
source:
  - goto: /search
  - check: { role: checkbox, name: Computers }
narrow:
  - check: { role: checkbox, name: Photo }
falsifiedBy:
  - mutant: "642f60017863"
    operator: "query-logic"
    at: "node_modules/@vendure/core/dist/plugin/default-search-plugin/search-strategy/sqlite-search-strategy.js:152"
    diff: |
      -qb1.andWhere(new typeorm_1.Brackets(qb2 => {
      +qb1.orWhere(new typeorm_1.Brackets(qb2 => {
    shows: "the added filter shows what the source does not: 11 items, then 20"
    relation: "f1cd38f8997a8bbb2e5b944f"
    code: "388cca5a3a28a7b1a52c6ced"
