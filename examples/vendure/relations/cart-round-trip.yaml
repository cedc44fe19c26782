id: cart-round-trip
template: B1
anchoredOn: { requirement: removing a line undoes adding it }
projection: cart
source:
  - flow: add-laptop
add:
  - flow: add-tripod
remove:
  - click: { role: button, name: Remove, within: { testId: line, hasText: Tripod } }
falsifiedBy:
  - mutant: "9f0eb26f87fa"
    operator: "drop-negation"
    at: "node_modules/@vendure/core/dist/service/services/order.service.js:739"
    diff: |
      -order.lines = order.lines.filter(line => !orderLineIds.find(olId => (0, utils_1.idsAreEqual)(line.id, olId)));
      +order.lines = order.lines.filter(line => orderLineIds.find(olId => (0, utils_1.idsAreEqual)(line.id, olId)));
    shows: "the source shows 1 item, subtotal = 1558.80 $; the follow-up differs, and shows 0 items"
    relation: "4c8f1d58784f1725b6b3af4a"
    code: "388cca5a3a28a7b1a52c6ced"
