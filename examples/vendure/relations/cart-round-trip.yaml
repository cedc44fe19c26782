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
