'use strict';
// Creates browser contexts. That takes as long as loading a page, so a spare one is prepared in the background.

const { watchActivity } = require('./in-page.cjs');

/** @typedef {import('playwright-core').Browser} Browser */

/** @type {{ browser: Browser, key: string, page: Promise<import('playwright-core').Page> } | undefined} */
let spare;

/**
 * @param {Browser} browser
 * @param {any} request
 * @param {import('./main.cjs').Options} options
 * @param {string[]} origins
 */
async function newPage(browser, { storage, viewport, locale, clock, traces }, { har, debounce, background }, origins) {
  const context = await browser.newContext({
    storageState: storage ?? undefined,
    viewport: viewport ?? undefined,
    locale: locale ?? 'en-US',
    // A service worker would answer requests without Falsum seeing them.
    serviceWorkers: 'block',
    acceptDownloads: false,
  });
  // Screenshots in a trace could show a secret.
  if (traces) await context.tracing.start({ snapshots: true, screenshots: false });
  if (typeof clock === 'number') await context.clock.install({ time: Date.now() + clock });
  await context.addInitScript(watchActivity, { debounce, background, origins });
  if (har) {
    const own = origins.map((origin) => origin.replace(/\W/g, '\\$&'));
    await context.routeFromHAR(har, { url: new RegExp(`^(?!(${own.join('|')})/)`), notFound: 'abort' });
  }
  return context.newPage();
}

/** @type {typeof newPage} */
async function takePage(browser, request, options, origins) {
  const { storage, viewport, locale, clock, traces } = request;
  const isUsual = !(storage || viewport || locale || traces || options.headed) && typeof clock !== 'number';
  if (!isUsual) return newPage(browser, request, options, origins);
  const [key, taken] = [origins.join(' '), spare];
  spare = undefined;
  const fits = taken?.browser === browser && taken.key === key;
  if (!fits) taken?.page.then((page) => page.context().close());
  const page = await (fits ? taken.page : newPage(browser, {}, options, origins));
  spare ??= { browser, key, page: newPage(browser, {}, options, origins) };
  return page;
}

module.exports = { takePage };
