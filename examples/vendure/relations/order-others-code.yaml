id: order-others-code
template: C2
anchoredOn: { code: orderByCode refuses another signed-in customer }
projection: heading
user: buyer
other: other
source:
  - flow: add-laptop
  - flow: ship
  - flow: pay
  - capture: { as: code, pattern: '/order/(\w+)' }
open:
  - goto: /order/${code}
falsifiedBy:
  - mutant: "5865e88ebca2"
    operator: "drop-guard"
    at: "node_modules/@vendure/core/dist/api/resolvers/shop/shop-order.resolver.js:74"
    diff: |
      -if (order &&
      -    (await this.configService.orderOptions.orderByCodeAccessStrategy.canAccessOrder(ctx, order))) {
      +if (true) {
    shows: "the run “as other” shows what the source does: heading = An order of $1,563.80"
    relation: "03ce2e1371c4b78e8507fc00"
    code: "388cca5a3a28a7b1a52c6ced"
