'use strict';
// The driver for `node:test`. A run is one suite that holds a file's chosen tests, and it ends when nothing is
// left to wait for, as the file's own process would.

const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
const fs = require('node:fs');
const { join, relative, resolve } = require('node:path');

const { Control, isWarm } = require('./control.cjs');
const exits = require('./exits.cjs');
const { Modules } = require('./modules.cjs');
const reporter = require('./node-test-reporter.cjs');
const { LONGEST_WAIT, hangUp } = require('./outward.cjs');
const { Realm } = require('./realm.cjs');
const switches = require('./switch.cjs');

/** @type {any} */
const real = require('node:test');
const RUN = 'run by Falsum';
const EXTENSION = process.features.typescript ? /\.[cm]?[jt]s$/ : /\.[cm]?js$/;
const TEST_FILE = /(^|\/)test\/|(^|\/)test(-[^/]*)?\.\w+$|[._-]test\.\w+$/;
const patterns = process.argv.splice(2);
const folder = process.cwd();
const isForced = process.execArgv.includes('--test-force-exit');
const { clearTimeout, setImmediate, setTimeout } = globalThis;

/**
 * The titles of the suites around the code that is running. Within a test it is `null`.
 * @type {AsyncLocalStorage<string[] | null>}
 */
const titles = new AsyncLocalStorage();
/** @type {{ selection: import('./selection.cjs').Selection, names: Map<string, string>, scope?: AsyncResource }} */
let current;

/** @param {string} path @returns {string[]} */
function filesIn(path) {
  return fs.readdirSync(path, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === 'node_modules' || entry.name.startsWith('.')) return [];
    return entry.isDirectory() ? filesIn(join(path, entry.name)) : [relative(folder, join(path, entry.name))];
  });
}

function discover() {
  const found = (patterns.length > 0 ? patterns : ['.']).flatMap((pattern) => {
    if (!fs.existsSync(pattern))
      return fs.globSync?.(pattern, { exclude: (path) => path.endsWith('node_modules') }) ?? [];
    if (!fs.statSync(pattern).isDirectory()) return [relative(folder, pattern)];
    return filesIn(pattern).filter((file) => EXTENSION.test(file) && TEST_FILE.test(file));
  });
  return [...new Set(found)].sort().map((file) => ({ file }));
}

/**
 * Calls from a file's top level count to the run's suite, even if an `import` has lost track of it.
 * @param {Function} inner
 * @param {unknown[]} args
 */
function register(inner, args) {
  const isTopLevel = titles.getStore() === undefined || titles.getStore()?.length === 0;
  return isTopLevel && current.scope ? current.scope.runInAsyncScope(() => inner(...args)) : inner(...args);
}

/**
 * @param {Function} inner `test` or `describe`, or one of their variants.
 * @param {boolean} isSuite
 */
function choosing(inner, isSuite) {
  return (/** @type {any[]} */ ...args) => {
    const outer = titles.getStore();
    const at = args.findIndex((arg) => typeof arg === 'function');
    const options = args.find((arg) => arg && typeof arg === 'object');
    if (outer === null) return inner(...args);
    if (at < 0 || options?.skip || options?.todo) return Promise.resolve();
    const title = typeof args[0] === 'string' ? args[0] : args[at].name || '<anonymous>';
    const path = [...(outer ?? []), title];
    const { selection } = current;
    const name = isSuite ? undefined : selection.choose(path);
    if (!isSuite && name === undefined) return Promise.resolve();
    if (name !== undefined && !current.names.has(title)) current.names.set(title, name);
    if (isSuite && options?.concurrency) selection.records?.giveUp();
    args[at] = new Proxy(args[at], {
      apply(body, self, given) {
        if (!isSuite && selection.shouldStop) return body.length > 1 ? given[1]() : undefined;
        if (name !== undefined) selection.records?.startTest(outer ?? [], name);
        return titles.run(isSuite ? path : null, () => Reflect.apply(body, self, given));
      },
    });
    return register(inner, args);
  };
}

/**
 * Makes a hook that comes before tests count to them, and not to the test that ran last.
 * @param {string} name
 * @param {Function} hook
 */
function recorded(name, hook) {
  const [{ records }, path] = [current.selection, titles.getStore()];
  if (!records || path === null || !name.startsWith('before') || typeof hook !== 'function') return hook;
  return new Proxy(hook, {
    apply(body, self, given) {
      if (name === 'before') records.startSuite(path ?? []);
      else records.startUnnamedTest();
      return Reflect.apply(body, self, given);
    },
  });
}

/** Gives what stands in for the `node:test` module. */
function standIn() {
  const nothing = () => Promise.resolve();
  const variants = (/** @type {any} */ inner, /** @type {boolean} */ isSuite) =>
    Object.assign(choosing(inner, isSuite), { only: choosing(inner, isSuite), skip: nothing, todo: nothing });
  const [test, describe] = [variants(real.test, false), variants(real.describe, true)];
  const hook = (/** @type {string} */ name) => [
    name,
    (/** @type {Function} */ body, /** @type {unknown[]} */ ...rest) =>
      current.selection.isListing ? undefined : register(real[name], [recorded(name, body), ...rest]),
  ];
  const hooks = Object.fromEntries(['after', 'afterEach', 'before', 'beforeEach'].map(hook));
  return Object.assign(test, { ...real, ...test, ...hooks, test, it: test, describe, suite: describe });
}

const modules = new Modules();
modules.replace('node:test', standIn());
process.execArgv = process.execArgv.filter((flag) => !flag.startsWith('--test-'));

const [control, realm] = [new Control(), new Realm(globalThis)];
const once = process.once.bind(process);
let isStuck = false;

/** @param {import('./selection.cjs').Selection} selection */
async function runOnce(selection) {
  const file = (process.argv[1] = resolve(folder, selection.request.file));
  current = { selection, names: new Map() };
  isStuck = isWarm;
  exits.begin();
  /** @type {NodeJS.Timeout | undefined} */
  let deadline;
  const idle = new Promise((done) => {
    reporter.listener = ({ type, data }) => {
      const error = data.details?.error;
      if (type === 'test:fail' && !data.todo && error?.failureType !== 'subtestsFailed') {
        selection.fail(current.names.get(data.name), error?.cause ?? error);
      } else if (type === 'test:fail' && !data.todo && selection.failed.length === 0) {
        selection.fail(current.names.get(data.name), `${data.name} failed`);
      } else if (type === 'test:diagnostic' && data.message.startsWith('Error: ')) {
        selection.fail(undefined, data.message);
      }
      if (data.name === RUN && /^test:(pass|fail)$/.test(type)) {
        isStuck = false;
        hangUp();
        if (!selection.isWhole) deadline = setTimeout(done, LONGEST_WAIT).unref();
      }
      // A failed test may have left open what it would have closed.
      if (!isStuck && isWarm && (!selection.passed || selection.isListing || isForced)) done(undefined);
    };
    once('beforeExit', () => setImmediate(done));
  });
  control.socket.unref();
  const evaluate = () => titles.run([], () => modules.load(file, true));
  if (isWarm) {
    real.describe(RUN, () => ((current.scope = new AsyncResource(RUN)), evaluate()));
  } else {
    evaluate().catch((error) => selection.fail(undefined, error));
  }
  await idle;
  clearTimeout(deadline);
  process.removeAllListeners('beforeExit');
  if (isStuck) selection.fail(undefined, 'a test waits for something that never comes');
  exits.end(selection, { heedsExitCode: true });
  process.exitCode = 0;
}

async function serve() {
  if (isWarm) {
    // The first test starts the harness, which would otherwise end itself after the first run.
    await real.test('start', () => {});
    process.removeAllListeners('beforeExit');
  }
  for (;;) {
    const request = await control.next();
    if (request.discover) {
      control.answer({ passed: true, files: discover() });
    } else {
      const answer = await realm.run(request, (selection) =>
        runOnce(selection).finally(() => (real.mock.reset(), modules.forget())),
      );
      control.answer({ ...answer, mustExit: isStuck });
    }
  }
}

if (isWarm) switches.starting();
serve();
