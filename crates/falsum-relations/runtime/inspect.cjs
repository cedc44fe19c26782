'use strict';
// Inspects a page for `falsum web propose`, and returns its list, the controls of that list, and its links.

const { findControls } = require('./find-controls.cjs');
const { findList } = require('./find-list.cjs');
const { withTimeout } = require('./tab.cjs');

const COUNT = /(\d[\d,.]*)\s+(result|product|item|row|record|entr(?:y|ie)|matche?|post|article)s?\b/i;

/** @param {string} pattern */
const withText = (pattern) => ({ css: `:text-matches(${JSON.stringify(pattern)}, "i")` });

/**
 * @param {import('./tab.cjs').Tab} tab
 * @param {{ selector: string | null, wantsSnapshot: boolean }} request `selector` is that of a list that is known already.
 */
async function inspect(tab, { selector, wantsSnapshot }) {
  const work = async () => {
    const { page } = tab;
    const list = selector ? null : await page.evaluate(findList);
    const found = await page.evaluate(findControls, selector ?? list?.selector ?? null);
    const texts = await page.locator(withText(COUNT.source).css).filter({ visible: true }).allInnerTexts();
    const [stated] = texts.map((text) => text.match(COUNT));
    const noun = `${stated?.[2]}s?`;
    const count = stated && { ...withText(`[0-9][^a-z]+${noun}`), pattern: `([0-9][0-9,.]*) ${noun}` };
    const nouns = new Set(['result', 'product', 'item', 'record', stated?.[2].toLowerCase() ?? 'item']);
    const empty = withText(`(^|[^a-z0-9,.])(no|0) +(matching )?(${[...nouns].join('|')})|nothing (was )?found`);
    return {
      ...found,
      url: tab.relative(page.url()),
      status: tab.status,
      total: stated ? Number(stated[1].replace(/\D/g, '')) : null,
      list: list && { ...list, count: count ?? undefined, empty },
      snapshot: wantsSnapshot ? await page.locator('body').ariaSnapshot() : '',
    };
  };
  await tab.waitUntilIdle();
  return withTimeout(3 * tab.timeout, work());
}

module.exports = { inspect };
