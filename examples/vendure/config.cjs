'use strict';
// Vendure on a database in memory, with no files and no mail.

process.env.VENDURE_DISABLE_TELEMETRY = 'true';
const core = require('@vendure/core');

const DATABASE = `${__dirname}/data/shop.sqlite`;

/**
 * @param {object} database More options for sql.js.
 * @param {object} api More options for the server.
 */
function configure(database, api) {
  return {
    apiOptions: { hostname: '127.0.0.1', port: Number(process.env.PORT ?? 0), ...api },
    authOptions: {
      tokenMethod: 'bearer',
      requireVerification: false,
      superadminCredentials: { identifier: 'admin', password: crypto.randomUUID() },
      // A cached session would outlive a reset.
      sessionCacheStrategy: new core.NoopSessionCacheStrategy(),
    },
    dbConnectionOptions: { type: 'sqljs', autoSave: false, logging: false, ...database },
    assetOptions: {
      assetStorageStrategy: { toAbsoluteUrl: (/** @type {unknown} */ _, /** @type {string} */ name) => name },
    },
    paymentOptions: { paymentMethodHandlers: [core.dummyPaymentHandler] },
    logger: new core.DefaultLogger({ level: core.LogLevel.Error }),
    plugins: [core.DefaultSearchPlugin],
  };
}

module.exports = { DATABASE, configure };
