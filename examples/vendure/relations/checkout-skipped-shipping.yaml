id: checkout-skipped-shipping
template: C3
anchoredOn: { code: the default order process guards the step to ArrangingPayment }
declares: { orderRequired: an order needs a shipping method before payment }
projection: heading
user: buyer
source:
  - flow: add-laptop
required:
  - flow: ship
action:
  - flow: pay
refusal: { role: alert }
state:
  projection: orders
  steps:
    - goto: /orders
falsifiedBy:
  - mutant: "dfbd6eb03c3f"
    operator: "delete-statement"
    at: "node_modules/@vendure/core/dist/config/order/default-order-process.js:196"
    diff: |
      -return 'message.cannot-transition-to-payment-without-shipping-method';
    shows: "the run “without the step” has changed the state from 0 items to 1 item"
    relation: "60bca7b9f4fb994f9215651f"
    code: "388cca5a3a28a7b1a52c6ced"
