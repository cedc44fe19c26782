'use strict';
// Writes data/shop.sqlite: Vendure's 54 sample products without their pictures, two customers and a coupon.

const { readFileSync, writeFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const { DATABASE, configure } = require('./config.cjs');
const core = require('@vendure/core');
const { populate } = require('@vendure/core/cli');

async function main() {
  const initial = JSON.parse(readFileSync('data/initial-data.json', 'utf8'));
  for (const collection of initial.collections) collection.assetPaths = [];
  writeFileSync('data/plain.csv', readFileSync('data/products.csv', 'utf8').replace(/[\w|.-]+\.jpg/g, ''));
  const app = await populate(() => core.bootstrap(configure({ synchronize: true }, {})), initial, 'data/plain.csv');
  const context = await app.get(core.RequestContextService).create({ apiType: 'admin' });

  for (const name of ['buyer', 'other']) {
    const customer = { emailAddress: `${name}@example.test`, firstName: name, lastName: 'customer' };
    await app.get(core.CustomerService).create(context, customer, process.env[`${name.toUpperCase()}_PASSWORD`]);
  }
  await app.get(core.PromotionService).createPromotion(context, {
    enabled: true,
    couponCode: 'SAVE10',
    conditions: [],
    actions: [{ code: 'order_percentage_discount', arguments: [{ name: 'discount', value: '10' }] }],
    translations: [{ languageCode: 'en', name: 'Ten per cent off' }],
  });

  await app.get(core.JobQueueService).start();
  const jobs = app.get(core.ConfigService).jobQueueOptions.jobQueueStrategy;
  const drain = async () => {
    do await sleep(500);
    while ((await jobs.findMany({ take: 10_000 })).items.some((/** @type {any} */ job) => !job.isSettled));
  };
  await drain();
  await app.get(core.SearchService).reindex(context);
  await drain();
  writeFileSync(DATABASE, app.get(core.TransactionalConnection).rawConnection.sqljsManager.exportDatabase());
  await app.close();
}

main().then(() => process.exit());
