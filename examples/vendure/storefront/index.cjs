'use strict';
// A storefront with no logic of its own: each page shows what Vendure's Shop API answers.

const { text } = require('node:stream/consumers');

const { account } = require('./account.cjs');
const { catalogue } = require('./catalogue.cjs');
const { button, html } = require('./html.cjs');
const { order } = require('./order.cjs');

/**
 * @typedef {object} Visit
 * @property {URLSearchParams} query
 * @property {URLSearchParams} form
 * @property {string} id The second part of the path.
 * @property {(query: string, variables?: object) => Promise<any>} ask
 */
/** @typedef {Record<string, (visit: Visit) => Promise<import('./html.cjs').Markup | string | number>>} Pages */

/** @type {Pages} Each gives a page, a path to go to, or a status. */
const PAGES = { 'GET ': async () => '/search', ...catalogue, ...order, ...account };
const STYLE = html`body { font: 15px/1.4 sans-serif; margin: 1rem auto; max-width: 60rem } nav * { display: inline;
margin-right: 1rem } fieldset label { display: inline-block } [role=alert] { color: #b00 } li form { display: inline }`;

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:http').ServerResponse} response
 */
async function storefront(request, response) {
  const { pathname, searchParams: query } = new URL(request.url ?? '', 'http://shop');
  const [, name, id = ''] = pathname.split('/');
  const token = request.headers.cookie?.match(/session=(\w+)/)?.[1];
  /** @type {Visit['ask']} */
  const ask = async (query, variables) => {
    const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
    const body = JSON.stringify({ query, variables });
    const answer = await fetch(`http://127.0.0.1:${process.env.PORT}/shop-api`, { method: 'POST', headers, body });
    const renewed = answer.headers.get('vendure-auth-token');
    if (renewed !== null) response.setHeader('set-cookie', `session=${renewed}; Path=/; HttpOnly; SameSite=Lax`);
    const { data, errors } = /** @type {any} */ (await answer.json());
    if (errors) throw errors[0];
    return data;
  };
  const visit = { query, id, ask, form: new URLSearchParams(await text(request)) };
  const page = PAGES[`${request.method} ${name}`] ?? (async () => 404);
  const answer = await page(visit).catch((error) =>
    error.extensions?.code === 'FORBIDDEN' ? 403 : (console.error(error), 500),
  );
  if (typeof answer === 'string') return response.writeHead(303, { location: answer }).end();
  const status = typeof answer === 'number' ? answer : 200;
  const login = token ? button('/sign-out', 'Sign out') : html`<a href="/sign-in">Your account</a>`;
  const whole = html`<!doctype html>
    <html lang="en-US">
      <title>Shop</title
      ><link rel="icon" href="data:," /><style>
        ${STYLE}
      </style>
      <nav><a href="/search">All products</a> <a href="/cart">Cart</a> <a href="/orders">Orders</a> ${login}</nav>
      <main>${status === 200 ? answer : html`<h1>Error ${status}</h1>`}</main>
    </html>`;
  response.writeHead(status, { 'content-type': 'text/html; charset=utf-8' }).end(whole.text);
}

module.exports = { storefront };
