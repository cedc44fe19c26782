'use strict';
// What a page offers to a relation: its list, the controls of that list, and its links.

const { findControls } = require('./find-controls.cjs');
const { findList } = require('./find-list.cjs');
const { within } = require('./tab.cjs');

const NOUNS = '(?:results?|products?|items?|rows?|records?|entries|matches|posts?|articles?)';
const COUNT = String.raw`(\d[\d,.]*)\s+${NOUNS}\b`;
const EMPTY = String.raw`\b(?:no|0)\s+(?:matching\s+)?${NOUNS}\b|\bnothing (?:was )?found`;

/** @param {string} pattern */
const saying = (pattern) => ({ css: `:text-matches(${JSON.stringify(pattern)}, "i")` });

/**
 * @param {import('./tab.cjs').Tab} tab
 * @param {{ selector: string | null, wantsSnapshot: boolean }} request `selector` is that of a list that is known already.
 */
async function survey(tab, { selector, wantsSnapshot }) {
  const work = async () => {
    const { page } = tab;
    const list = selector ? null : await page.evaluate(findList);
    const found = await page.evaluate(findControls, selector ?? list?.selector ?? null);
    const count = { ...saying(COUNT), pattern: COUNT };
    const [stated] = (await page.locator(count.css).filter({ visible: true }).allInnerTexts()).map((text) =>
      text.match(COUNT),
    );
    return {
      ...found,
      url: tab.relative(page.url()),
      status: tab.status,
      total: stated ? Number(stated[1].replace(/\D/g, '')) : null,
      list: list && { ...list, count: stated ? count : undefined, empty: saying(EMPTY) },
      snapshot: wantsSnapshot ? await page.locator('body').ariaSnapshot() : '',
    };
  };
  await tab.rest();
  return within(3 * tab.timeout, work());
}

module.exports = { survey };
