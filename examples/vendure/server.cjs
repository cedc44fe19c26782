'use strict';
// Vendure and the storefront on one port. `POST /reset` loads the database anew.

const { readFileSync } = require('node:fs');

const { DATABASE, configure } = require('./config.cjs');
const { TransactionalConnection, bootstrap } = require('@vendure/core');
const { storefront } = require('./storefront/index.cjs');

const stored = () => new Uint8Array(readFileSync(DATABASE));

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:http').ServerResponse} response
 * @param {() => void} next
 */
async function handler(request, response, next) {
  if (request.url?.startsWith('/shop-api')) return next();
  const app = await started;
  if (request.method !== 'POST' || request.url !== '/reset') return storefront(request, response);
  const { driver, sqljsManager } = app.get(TransactionalConnection).rawConnection;
  const old = driver.databaseConnection;
  await sqljsManager.loadDatabase(stored());
  old.close();
  response.end();
}

const started = bootstrap(
  configure({ database: stored() }, { middleware: [{ route: '/', handler, beforeListen: true }] }),
);
