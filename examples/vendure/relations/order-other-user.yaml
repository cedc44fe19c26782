id: order-other-user
template: B6
anchoredOn: { code: the Shop API gives an order only to its customer }
declares: { noRight: the other customer is no administrator }
projection: heading
user: buyer
other: other
setup:
  - flow: add-laptop
source:
  - goto: /order/1
falsifiedBy:
  - mutant: "8102e94cb021"
    operator: "drop-guard"
    at: "node_modules/@vendure/core/dist/api/resolvers/shop/shop-order.resolver.js:51"
    diff: |
      -if ((0, utils_1.idsAreEqual)(ctx.activeUserId, orderUserId)) {
      +if (true) {
    shows: "the run “as other” shows what the source does: heading = An order of $1,558.80"
    relation: "5923eff99640e453100c3f22"
    code: "388cca5a3a28a7b1a52c6ced"
