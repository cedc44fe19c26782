'use strict';
// Runs inside the app's pages, where the switch is fixed for as long as the page lives. It is sent as text.

/**
 * @param {number} site
 * @param {number} mutant
 * @param {(sites: number[]) => void} report
 */
function switchInPage(site, mutant, report) {
  const MOST_STEPS = 50_000_000;
  const seen = new Set();
  /** @type {number[]} */
  const untold = [];
  let steps = 0;
  /** @type {any} */ (globalThis).__falsumSwitch = (/** @type {number} */ asked) => {
    if (steps++ === 0) queueMicrotask(() => (steps = 0));
    if (steps > MOST_STEPS && mutant !== 0) throw new Error('Falsum stopped this code, which does not end');
    if (asked <= 0 || (mutant !== 0 && asked !== site)) return 0;
    if (!seen.has(asked) && seen.add(asked) && untold.push(asked) === 1) queueMicrotask(() => report(untold.splice(0)));
    return mutant;
  };
}

module.exports = switchInPage;
