'use strict';
// This is the entry point of the sidecar, the Node process that keeps one browser open for Falsum. It answers each line
// of JSON on its socket with another. `src/harness/browser.rs` is the other end.

const { rmSync } = require('node:fs');
const { createServer } = require('node:net');
const { createInterface } = require('node:readline');
const { stripVTControlCharacters } = require('node:util');

const { NetworkPolicy } = require('./network-policy.cjs');
const { readerEngine } = require('./in-page.cjs');
const { read } = require('./read.cjs');
const { step } = require('./steps.cjs');
const { inspect } = require('./inspect.cjs');
const { HarnessError, Tab, withTimeout } = require('./tab.cjs');

/**
 * @typedef {object} Options
 * @property {string} chromium
 * @property {boolean} headed
 * @property {string[]} origins
 * @property {'allow' | 'block'} thirdParty
 * @property {string | null} har
 * @property {number} interval Milliseconds between two requests to the app.
 * @property {number} timeout
 * @property {number} debounce
 * @property {string[]} background
 */

/** @type {Options} */
const options = JSON.parse(process.argv[2]);
const policy = new NetworkPolicy(options);
/** @type {Promise<import('playwright-core').Browser> | undefined} */
let launched;
/** @type {Promise<void> | undefined} */
let registered;

async function launch() {
  const { chromium, selectors } = require('playwright-core');
  await (registered ??= selectors.register('falsum', readerEngine, { contentScript: true }));
  const browser = await chromium.launch({ executablePath: options.chromium, headless: !options.headed });
  browser.on('disconnected', () => (launched = undefined));
  await policy.install(browser);
  return browser;
}

/**
 * Playwright follows its message with a log of the call.
 * @param {any} error
 */
function describe(error) {
  const lines = stripVTControlCharacters(String(error?.message || error)).split('\n');
  const hint = lines
    .findLast((line) => /element is not|intercepts pointer|\[err\]/.test(line))
    ?.replace(/^[\s\d×-]*/, '');
  return lines[0].replace(/^\w+\.\w+: (Error: )?/, '').replace(/[:.]$/, '') + (hint ? ` (${hint})` : '');
}

/** @param {import('node:net').Socket} socket */
async function serve(socket) {
  const tab = new Tab(options, policy);
  /** @type {Record<string, (request: any) => Promise<unknown>>} */
  const answers = {
    launch: async () => void (await (launched ??= launch())),
    throttle: () => policy.throttle(),
    open: async (request) => tab.open(await (launched ??= launch()), request),
    step: (request) => step(tab, request),
    read: (request) => read(tab, request),
    inspect: (request) => inspect(tab, request),
    clock: ({ milliseconds }) => tab.advance(milliseconds),
    storage: () => withTimeout(options.timeout, tab.page.context().storageState({ indexedDB: true })),
    close: (request) => tab.close(request),
  };
  socket.on('error', () => socket.destroy()).write('\n');
  for await (const line of createInterface({ input: socket }).on('error', () => {})) {
    const request = JSON.parse(line);
    const reply = await answers[request.op](request).then(
      (value) => ({ value }),
      (error) => ({
        error: tab.fatalError ?? describe(error),
        kind: tab.fatalError || error instanceof HarnessError ? 'harness' : 'page',
      }),
    );
    // Rust cannot parse a string with half of a surrogate pair in it.
    const text = JSON.stringify(
      { ...reply, activity: tab.takeActivity() },
      (_, value) => value?.toWellFormed?.() ?? value,
    );
    socket.write(`${text}\n`);
  }
  await tab.close({});
}

// Playwright kills its browser on exit, which is quicker than its way of closing it.
process.on('SIGTERM', () => process.exit());
// It is normal for a page to close while an event handler is still using it.
process.on('unhandledRejection', () => {});
rmSync('socket', { force: true });
createServer(serve).listen('socket');
