id: cart-log-in-again
template: B5
anchoredOn: { requirement: a customer's cart outlives the session }
declares: { noGuestCart: nothing is added while signed out }
projection: cart
user: buyer
source:
  - flow: add-laptop
then:
  - goto: /cart
falsifiedBy:
  - mutant: "e186fdeb89cd"
    operator: "delete-statement"
    at: "node_modules/@vendure/core/dist/service/services/order.service.js:345"
    diff: |
      -return this.findOne(ctx, activeOrder.id);
    shows: "the source shows 1 item, subtotal = 1558.80 $; the run “logged in again” differs, and shows 0 items"
    relation: "055b3d322fe66d95bf93bf7c"
    code: "388cca5a3a28a7b1a52c6ced"
