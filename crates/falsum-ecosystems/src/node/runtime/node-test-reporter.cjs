'use strict';
// A reporter for `node:test` that hands each result to the driver.

/** @typedef {{ type: string, data: any }} Event */

/** @param {AsyncIterable<Event>} events */
async function* reporter(events) {
  for await (const event of events) reporter.listener(event);
  yield '';
}

/** @type {(event: Event) => void} */
reporter.listener = () => {};

module.exports = reporter;
