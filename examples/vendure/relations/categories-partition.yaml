id: categories-partition
template: A4
anchoredOn: { data: the sample products have three top categories }
declares: { partition: products.csv gives each product exactly one of them }
projection: product-list
source:
  - goto: /search
parts: [Electronics, Home & Garden, Sports & Outdoor]
part:
  - check: { role: checkbox, name: "${part}", exact: true }
falsifiedBy:
  - mutant: "2e5a50c05fb9"
    operator: "drop-filter"
    at: "node_modules/@vendure/core/dist/plugin/default-search-plugin/search-strategy/sqlite-search-strategy.js:150"
    diff: |
      -qb.andWhere(new typeorm_1.Brackets(qb1 => {
      -    for (const facetValueFilter of facetValueFilters) {
      -        qb1.andWhere(new typeorm_1.Brackets(qb2 => {
      -            var _a, _b;
      -            if (facetValueFilter.and && ((_a = facetValueFilter.or) === null || _a === void 0 ? void 0 : _a.length)) {
      -                throw new errors_1.UserInputError('error.facetfilterinput-invalid-input');
      -            }
      -… 17 more lines
    shows: "the parts do not make up the whole: 54 ≠ 54 + 54 + 54"
    relation: "c3621bcec4823f078adc4c5c"
    code: "388cca5a3a28a7b1a52c6ced"
