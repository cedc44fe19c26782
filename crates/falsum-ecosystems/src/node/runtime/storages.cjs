'use strict';
// Before Node 24, an `AsyncLocalStorage` that was once used slows every later promise. Code that is loaded again
// for each run, such as jest-circus, would pile them up.

const { AsyncLocalStorage } = require('node:async_hooks');

const { isWarm } = require('./control.cjs');
const { watch } = require('./outward.cjs');

/** @type {Set<AsyncLocalStorage<unknown>>} */
const used = new Set();

if (isWarm) watch(AsyncLocalStorage.prototype, 'run', (storage) => used.add(storage));

/** Turns off each storage until its next use, unless the driver itself runs in one of its contexts. */
function release() {
  for (const storage of used) if (storage.getStore() === undefined) storage.disable();
  used.clear();
}

module.exports = { release };
