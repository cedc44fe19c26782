'use strict';
// Opens an HTML report in Chromium and clicks through it: `node click-through.cjs REPORT HOSTILE_TEXT`.

const assert = require('node:assert/strict');
const { execSync } = require('node:child_process');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

async function main(report, hostile) {
  const browser = await chromium.launch({ executablePath: execSync('command -v chromium').toString().trim() });
  const page = await (await browser.newContext({ offline: true })).newPage();
  const [address, troubles] = [pathToFileURL(report).href, []];
  page.setDefaultTimeout(10000);
  page.on('request', (request) => request.url() === address || troubles.push(request.url()));
  for (const event of ['dialog', 'pageerror', 'console']) page.on(event, (what) => troubles.push(`${event} ${what}`));
  const sees = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  try {
    await page.goto(address);
    await sees('h2', 'Rejected');
    await page.getByRole('link', { name: 'src/<b>' }).click();
    await sees('.source', hostile);
    assert.equal(await page.locator('.source a.detected').count(), 0);
    await page.locator('.source a[title=survived]', { hasText: 'text' }).click();
    await sees('aside pre.old mark', `'😀${hostile}`);
    await sees('aside section:has-text("Covered by") a', hostile);

    await page.getByLabel('killed').check();
    await page.locator('.source a.detected').first().click();
    await page.locator('aside section:has-text("Killed by") a').click();
    await sees('h1', hostile);
    await page.locator('section:has-text("Runs but misses") a').first().click();
    await sees('aside h2', 'survived');
    await page.goBack();
    await page.getByRole('link', { name: 'Tests', exact: true }).click();
    await sees('td', 'test/all.test.js');
    assert.equal(await page.locator('img').count(), 0);
    assert.deepEqual(troubles, []);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
