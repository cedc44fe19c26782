'use strict';
// Signing in and out, and a customer's orders.

const { button, html, money } = require('./html.cjs');

const FIELDS = html`<label>Email <input name="email" /></label>
  <label>Password <input name="password" type="password" /></label>`;
const LOGIN = `mutation ($email: String!, $password: String!) {
  login(username: $email, password: $password) { ... on ErrorResult { message } }
}`;
const ORDERS = '{ activeCustomer { emailAddress orders { items { code active totalWithTax } } } }';

/** @type {import('./index.cjs').Pages} */
const account = {
  'GET sign-in': async () =>
    html`<h1>Sign in</h1>
      ${button('/sign-in', 'Sign in', FIELDS)}`,
  async 'POST sign-in'({ form, ask }) {
    const { login } = await ask(LOGIN, Object.fromEntries(form));
    return login.message
      ? html`<p role="alert">${login.message}</p>
          ${button('/sign-in', 'Sign in', FIELDS)}`
      : '/orders';
  },
  async 'POST sign-out'({ ask }) {
    await ask('mutation { logout { success } }');
    return '/sign-in';
  },
  async 'GET orders'({ ask }) {
    const { activeCustomer } = await ask(ORDERS);
    if (!activeCustomer) return '/sign-in';
    const placed = activeCustomer.orders.items.filter((/** @type {any} */ each) => !each.active);
    const entry = (/** @type {any} */ { code, totalWithTax }) =>
      html`<li data-testid="order"><a href="/order/${code}">An order of ${money(totalWithTax)}</a></li>`;
    return html`<h1>Orders of ${activeCustomer.emailAddress}</h1>
      ${placed.length > 0
        ? html`<ul>
            ${placed.map(entry)}
          </ul>`
        : html`<p>No orders</p>`}`;
  },
  async 'GET order'({ id, ask }) {
    // A code is for guests too, and a number only for its customer.
    const lookUp = /^\d+$/.test(id)
      ? 'query ($id: ID!) { order(id: $id)'
      : 'query ($id: String!) { order: orderByCode(code: $id)';
    const { order } = await ask(`${lookUp} { state totalWithTax } }`, { id });
    return order
      ? html`<h1>An order of ${money(order.totalWithTax)}</h1>
          <p>${order.state}</p>`
      : 404;
  },
};

module.exports = { account };
