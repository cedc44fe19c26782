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
