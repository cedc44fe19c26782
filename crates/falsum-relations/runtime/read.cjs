'use strict';
// Reads a projection. Each page is read in one call, and a list is followed to its last page.

const { setTimeout: sleep } = require('node:timers/promises');

const { isLocator, locate } = require('./locate.cjs');
const { withTimeout } = require('./tab.cjs');

/** @typedef {import('./tab.cjs').Tab} Tab */
/** @typedef {{ key: string | null, fields: Record<string, string> }} Row */

const POLL = 20;

/**
 * One selector that has Playwright find every part, mark each by name, and then read them all in the same task.
 * @param {import('playwright-core').Page} page
 * @param {any} request
 */
function selector(page, { projection, signs, invalid }) {
  const root = page.locator(':root');
  const parts = [root.locator('falsum=begin')];
  const mark = (/** @type {string} */ name, /** @type {any} */ keys, /** @type {any} */ items = undefined) => {
    if (!keys || !isLocator(keys)) return;
    const found = locate(page, keys, keys.attribute != null);
    // A whole locator is tried in each item by itself, so `nth` counts from there.
    const scoped = items ? items.locator(found) : found;
    parts.push(scoped.locator(`falsum=mark:${encodeURIComponent(name).replaceAll("'", '%27')}`));
  };
  for (const name of ['items', 'count', 'next', 'more', 'empty', 'ready', 'form']) mark(name, projection[name]);
  const items = projection.items && locate(page, projection.items);
  mark('key', projection.key, items);
  for (const [name, keys] of Object.entries(projection.fields)) mark(`field ${name}`, keys, items);
  for (const [name, keys] of Object.entries(projection.values)) mark(`value ${name}`, keys);
  for (const [name, { locator }] of Object.entries(signs)) mark(`sign ${name}`, locator);
  mark(invalid?.error ? 'sign invalid' : 'control', invalid?.error ?? invalid);
  const fields = [projection.key, ...Object.values(projection.fields)].filter(Boolean);
  fields.forEach((field) => (field.isOwn = !isLocator(field)));
  parts.push(root.locator(`falsum=read:${Buffer.from(JSON.stringify(projection)).toString('hex')}`));
  return parts.reduce((all, part) => all.or(part));
}

/**
 * Reads the page once it shows something that `isReady` accepts, or when the time is up.
 * @param {Tab} tab
 * @param {import('playwright-core').Locator} all
 * @param {(reading: any) => boolean} isReady
 */
async function readPage(tab, all, isReady) {
  const deadline = performance.now() + tab.timeout;
  for (;;) {
    await tab.waitUntilIdle();
    const call = all.textContent({ timeout: 0 }).then((text) => JSON.parse(text ?? ''));
    const reading = await withTimeout(tab.timeout, call).catch((error) =>
      /destroyed|navigat/.test(error.message) ? null : Promise.reject(error),
    );
    const isOver = performance.now() > deadline;
    if (reading && (tab.status >= 400 || tab.hasFailed || isReady(reading))) return reading;
    if (reading && isOver) return { ...reading, isLate: true };
    if (isOver) throw new Error('the page keeps leaving for another');
    tab.isIdle = false;
    await sleep(POLL);
  }
}

/**
 * Joins the rows of a list that has grown in place. A virtualised list may have dropped rows from its start.
 * @param {Row[]} known
 * @param {Row[]} reading
 * @returns {Row[] | undefined} Nothing if the two have no row in common.
 */
function joined(known, reading) {
  for (let start = Math.max(0, known.length - reading.length); start < known.length; start++) {
    if (known.slice(start).every((row, index) => row.key === reading[index].key))
      return [...known.slice(0, start), ...reading];
  }
  return undefined;
}

/**
 * @param {Tab} tab
 * @param {string} path
 * @param {string[]} secrets
 */
async function screenshot(tab, path, secrets) {
  const hide = (/** @type {any[]} */ elements, /** @type {string[]} */ texts) => {
    for (const element of elements) {
      const own = [...element.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data);
      const shown = [element.value, element.placeholder, ...own].join('').toLowerCase();
      if (texts.some((text) => shown.includes(text.toLowerCase()))) element.setAttribute('data-falsum-secret', '');
    }
  };
  const frames = tab.page.frames();
  await withTimeout(
    tab.timeout,
    Promise.all(frames.map((frame) => frame.locator('body, body *').evaluateAll(hide, secrets))),
  );
  const mask = frames.map((frame) => frame.locator('[data-falsum-secret]'));
  await tab.page.screenshot({ path, mask, maskColor: '#000', fullPage: true, timeout: 3 * tab.timeout });
}

/**
 * Asks for the rows that come after those shown.
 * @param {Tab} tab
 * @param {any} projection
 */
async function loadNextPage(tab, { items, next, more }) {
  tab.isIdle = false;
  if (next || more)
    await locate(tab.page, next ?? more)
      .first()
      .click();
  else
    await locate(tab.page, items)
      .last()
      .evaluate((last) => /** @type {any} */ (globalThis).__falsumPage.scroll(last));
}

/**
 * @param {Tab} tab
 * @param {any} request
 */
async function read(tab, request) {
  const { projection, signs, maxPages } = request;
  const all = selector(tab.page, request);
  const isEnded = (/** @type {any} */ reading) =>
    reading.signs.some(
      (/** @type {string} */ name) => name === 'invalid' || (signs[name]?.passive === false && name !== 'password'),
    );
  const isShown = (/** @type {any} */ reading) => {
    const hasData = projection.items
      ? reading.rows.length > 0
      : projection.kindOnly || Object.keys(reading.values).length > 0;
    const isAwaited = projection.ready && !reading.isReady;
    return (
      isEnded(reading) ||
      (!isAwaited && (hasData || reading.signs.includes('empty'))) ||
      (!hasData && reading.signs.includes('password'))
    );
  };
  let reading = await readPage(tab, all, isShown);
  const whole = { ...reading, url: tab.relative(tab.page.url()), status: tab.status, pages: 1 };
  if (reading.trace) tab.activity.faults.push({ kind: 'trace', text: reading.trace });
  if (request.screenshot) await screenshot(tab, request.screenshot, request.secrets);
  if (reading.isLate && projection.ready && !reading.isReady)
    return { ...whole, problem: 'what `ready` names is not visible' };
  if (request.countsOnly || tab.status >= 400 || isEnded(reading)) return whole;

  while (reading.rows.length > 0 && (reading.hasMore || projection.scroll)) {
    const isCapped = whole.pages >= maxPages;
    const capped = {
      ...whole,
      isCapped: true,
      problem: `the list goes on after ${maxPages} pages; raise \`maxPages\`, or use \`countsOnly\``,
    };
    if (isCapped && !projection.scroll) return capped;
    const [{ loads }, { deniedRequests }] = [tab.activity, tab];
    await loadNextPage(tab, projection);
    // Until an element or a key is new, the previous page is still shown.
    const isNextPage = (/** @type {any} */ page) =>
      page.hasNewItems || (projection.more && !page.hasMore) || page.signs.includes('empty') || isEnded(page);
    reading = await readPage(tab, all, (page) => isShown(page) && (projection.scroll || isNextPage(page)));
    if (tab.activity.loads === loads && reading.hasNewItems) tab.activity.loads++;
    const rows = projection.next
      ? [...whole.rows, ...reading.rows]
      : reading.rows.length === 0
        ? undefined
        : joined(whole.rows, reading.rows);
    whole.signs.push(
      ...reading.signs.filter((/** @type {string} */ name) => signs[name]?.passive === false && !signs[name].refuses),
    );
    const isRefused =
      tab.status >= 400 ||
      tab.hasFailed ||
      (!reading.hasNewItems && tab.deniedRequests > deniedRequests) ||
      isEnded(reading) ||
      (reading.rows.length === 0 && !reading.signs.includes('empty'));
    if (isRefused || reading.isLate)
      return { ...whole, problem: `page ${whole.pages + 1} of the list does not appear` };
    if (!rows)
      return {
        ...whole,
        problem: 'the rows before have changed while more were loaded; for a control that replaces them, use `next`',
      };
    if (projection.scroll && rows.length === whole.rows.length) break;
    if (isCapped) return capped;
    whole.rows = rows;
    whole.pages++;
  }
  return whole;
}

module.exports = { read };
