id: collection-routes
template: B3
anchoredOn: { data: the collection Computers is defined by that facet }
projection: product-list
source:
  - goto: /search?collection=computers
route:
  - goto: /search
  - check: { role: checkbox, name: Computers }
falsifiedBy:
  - mutant: "3ee27ed388e4"
    operator: "query-logic"
    at: "node_modules/@vendure/core/dist/plugin/default-search-plugin/search-strategy/sqlite-search-strategy.js:150"
    diff: |
      -qb.andWhere(new typeorm_1.Brackets(qb1 => {
      +qb.orWhere(new typeorm_1.Brackets(qb1 => {
    shows: "the source shows 11 items; the follow-up differs, and shows 54 items"
    relation: "4eeda2f3df73e3d302eeb50a"
    code: "388cca5a3a28a7b1a52c6ced"
