'use strict';
// The cart and the checkout.

const { button, html, money } = require('./html.cjs');

const REFUSAL = '{ ... on ErrorResult { message } }';
const CART =
  '{ activeOrder { couponCodes totalWithTax lines { id quantity linePriceWithTax productVariant { name } } } }';

/** @param {string} message */
const alert = (message) => html`<p role="alert">${message}</p>`;

/**
 * @param {any} data What a mutation has answered.
 * @param {string} next
 */
function onward(data, next) {
  const [{ message }] = Object.values(data);
  return message ? alert(message) : next;
}

/** @type {import('./index.cjs').Pages} */
const order = {
  async 'GET cart'({ ask }) {
    const { activeOrder } = await ask(CART);
    if (!activeOrder?.lines.length)
      return html`<h1>Cart</h1>
        <p>Your cart is empty</p>`;
    const { lines, couponCodes, totalWithTax } = activeOrder;
    const line = (/** @type {any} */ { id, quantity, productVariant: { name } }) =>
      html`<li data-testid="line">
        <span data-testid="quantity">${quantity}</span> × <span data-testid="name">${name}</span> ${button(
          `/remove/${id}`,
          'Remove',
        )}
      </li>`;
    const subtotal = lines.reduce(
      (/** @type {number} */ sum, /** @type {any} */ each) => sum + each.linePriceWithTax,
      0,
    );
    return html`<h1>Cart</h1>
      <ul>
        ${lines.map(line)}
      </ul>
      <p>
        Subtotal <b data-testid="subtotal">${money(subtotal)}</b>, to pay
        <b data-testid="total">${money(totalWithTax)}</b>
      </p>
      ${couponCodes.length === 0 && html`<p>No coupon yet</p>`}
      <ul>
        ${couponCodes.map((/** @type {string} */ code) => html`<li data-testid="coupon">${code}</li>`)}
      </ul>
      ${button('/coupon', 'Apply', html`<label>Coupon <input name="code" /></label>`)}
      <p><a href="/shipping">Check out</a></p>`;
  },
  'POST cart': async ({ form, ask }) =>
    onward(
      await ask(`mutation ($id: ID!) { addItemToOrder(productVariantId: $id, quantity: 1) ${REFUSAL} }`, {
        id: form.get('variant'),
      }),
      '/cart',
    ),
  'POST remove': async ({ id, ask }) =>
    onward(await ask(`mutation ($id: ID!) { removeOrderLine(orderLineId: $id) ${REFUSAL} }`, { id }), '/cart'),
  'POST coupon': async ({ form, ask }) =>
    onward(
      await ask(`mutation ($code: String!) { applyCouponCode(couponCode: $code) ${REFUSAL} }`, {
        code: form.get('code'),
      }),
      '/cart',
    ),
  async 'GET shipping'({ ask }) {
    const { eligibleShippingMethods: methods } = await ask('{ eligibleShippingMethods { id name } }');
    return html`<h1>Shipping</h1>
      ${methods.map((/** @type {any} */ { id, name }) => button(`/shipping/${id}`, name))}`;
  },
  'POST shipping': async ({ id, ask }) =>
    onward(
      await ask(`mutation ($id: ID!) { setOrderShippingMethod(shippingMethodId: [$id]) ${REFUSAL} }`, { id }),
      '/payment',
    ),
  'GET payment': async () =>
    html`<h1>Payment</h1>
      ${button('/payment', 'Pay')}`,
  async 'POST payment'({ ask }) {
    const moved = await ask(
      'mutation { to: transitionOrderToState(state: "ArrangingPayment") { ... on OrderStateTransitionError { transitionError } } }',
    );
    if (!moved.to || moved.to.transitionError) return alert(moved.to?.transitionError ?? 'There is nothing to pay');
    const paid = await ask(`mutation { addPaymentToOrder(input: { method: "standard-payment", metadata: {} }) {
      ... on Order { code } ... on ErrorResult { message } } }`);
    return onward(paid, `/order/${paid.addPaymentToOrder.code}`);
  },
};

module.exports = { order };
