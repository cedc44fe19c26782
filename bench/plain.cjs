'use strict';
// The flows of the K0 relations in examples/vendure, as a tester would script them: a new context for each run, one
// read for each page, and no fixed wait.

const { deepStrictEqual } = require('node:assert');

const [library, executablePath, baseURL] = process.argv.slice(2);
/** @typedef {(page: import('playwright-core').Page) => Promise<unknown>} Step */

/** @type {(path: string) => Step} */
const goto = (path) => (page) => page.goto(path);
/** @type {(act: Step) => Step} */
const loading = (act) => (page) => Promise.all([page.waitForEvent('load'), act(page)]);
/** @type {(role: 'checkbox' | 'link', name: string, exact?: boolean) => Step} */
const click = (role, name, exact) => loading((page) => page.getByRole(role, { name, exact }).click());

const [all, computers, byName] = ['', '?collection=computers', '?sort=Name, A to Z'].map((query) =>
  goto(`/search${query}`),
);
const RUNS = [
  [all, click('checkbox', 'Computers')],
  [all, click('checkbox', 'Computers'), click('checkbox', 'Photo')],
  [computers],
  [computers, click('link', 'Electronics', true)],
  [goto('/search?q=camera')],
  [goto('/search?q=CAMERA')],
  [byName],
  [byName, loading((page) => page.getByLabel('Sort').selectOption('Name, Z to A'))],
  [computers],
  [all, click('checkbox', 'Computers')],
];

async function main() {
  const browser = await require(library).chromium.launch({ executablePath });
  const sizes = [];
  for (const steps of RUNS) {
    const context = await browser.newContext({ baseURL });
    const page = await context.newPage();
    for (const step of steps) await step(page);
    const items = [];
    for (;;) {
      const { cards, hasNext } = await page.evaluate(() => ({
        cards: [...globalThis.document.querySelectorAll('[data-testid=product-card]')].map((card) => card.textContent),
        hasNext: globalThis.document.querySelector('a[rel=next]') !== null,
      }));
      items.push(...cards);
      if (!hasNext) break;
      await loading(() => page.locator('a[rel=next]').click())(page);
    }
    sizes.push(items.length);
    await context.close();
  }
  await browser.close();
  deepStrictEqual(sizes, [11, 0, 11, 20, 8, 8, 54, 54, 11, 11]);
}

main();
