'use strict';
// The driver for mocha. Its own command reads the options; this takes over when the files are about to load.

const { relative, resolve } = require('node:path');

const { Control, isWarm } = require('./control.cjs');
const exits = require('./exits.cjs');
const { Modules } = require('./modules.cjs');
const { hangUp } = require('./outward.cjs');
const { Realm } = require('./realm.cjs');
const switches = require('./switch.cjs');

const exported = require(process.env.FALSUM_RUNNER ?? '');
const Mocha = exported.prototype ? exported : (exported.Mocha ?? exported.default);
const folder = process.cwd();
const { setImmediate } = globalThis;
const once = process.once.bind(process);

/**
 * Files that every run needs: those with no test of their own, or with hooks outside any suite.
 * @type {Set<string>}
 */
const shared = new Set();

/** @param {any} suite */
function countHooks(suite) {
  return ['_beforeAll', '_beforeEach', '_afterEach', '_afterAll'].reduce((sum, kind) => sum + suite[kind].length, 0);
}

/** @param {any} test */
function copyOf(test) {
  return Object.assign(test.clone(), { _retriedTest: undefined });
}

/**
 * Leaves only the chosen tests in a suite.
 * @param {any} suite
 * @param {import('./selection.cjs').Selection} selection
 * @param {Map<unknown, string>} names
 */
function prune(suite, selection, names) {
  suite.tests = suite.tests.flatMap((/** @type {any} */ test) => {
    const name = test.isPending() ? undefined : selection.choose(test.titlePath(), relative(folder, test.file ?? ''));
    if (name === undefined) return [];
    const copies = [test, ...Array.from({ length: (selection.trials?.copies(name) ?? 1) - 1 }, () => copyOf(test))];
    return copies.filter((copy) => names.set(copy, name));
  });
  for (const inner of suite.suites) prune(inner, selection, names);
}

/**
 * @param {any} runner
 * @param {import('./records.cjs').Records} records
 * @param {Map<unknown, string>} names
 */
function record(runner, records, names) {
  const pathOf = (/** @type {any} */ suite) => (suite.root ? [] : [suite.file, ...suite.titlePath()]);
  runner.on('suite', (/** @type {any} */ suite) => records.startSuite(pathOf(suite)));
  runner.on('test', (/** @type {any} */ test) => {
    const name = names.get(test.retriedTest?.() ?? test);
    if (name !== undefined) records.startTest(pathOf(test.parent), name);
  });
}

/**
 * @param {any} runner
 * @param {import('./trials.cjs').Trials} trials
 * @param {Map<unknown, string>} names
 */
function runTrials(runner, trials, names) {
  const start = (/** @type {string | undefined} */ name) => (trials.start(name), trials.isOver && runner.abort());
  runner.on('test', (/** @type {any} */ test) => start(names.get(test)));
  for (const event of ['suite', 'suite end']) runner.on(event, () => start(undefined));
}

/**
 * @param {any} model The instance that mocha's command made.
 * @param {Control} control
 * @param {Modules} modules
 * @param {import('./selection.cjs').Selection} selection
 */
async function runOnce(model, control, modules, selection) {
  const { files, stop } = selection.request;
  const mocha = new Mocha({ ...model.options, bail: stop, reporter: function () {} });
  const ending = { heedsExitCode: Boolean(model.options.exit) };
  exits.begin();
  const root = mocha.lazyLoadFiles(true).suite;
  const isNeeded = (/** @type {string} */ file) => shared.has(file) || files.includes(relative(folder, file));
  for (const file of model.files.map((/** @type {string} */ file) => resolve(file))) {
    if (isWarm && files.length > 0 && !isNeeded(file)) continue;
    const [hooks, tests] = [countHooks(root), root.total()];
    root.emit('pre-require', globalThis, file, mocha);
    root.emit('require', await modules.load(file), file, mocha);
    root.emit('post-require', globalThis, file, mocha);
    if (selection.isListing && (countHooks(root) > hooks || root.total() === tests)) shared.add(file);
  }
  if (root.hasOnly()) root.filterOnly();
  const clearOnly = (/** @type {any} */ suite) =>
    Object.assign(suite, { _onlyTests: [], _onlySuites: [] }).suites.forEach(clearOnly);
  clearOnly(root);
  /** @type {Map<unknown, string>} */
  const names = new Map();
  prune(root, selection, names);
  if (selection.isListing) return exits.end(selection, ending);
  /** @type {any} */
  let runner;
  await new Promise((done) => {
    runner = mocha.run(done).on('fail', (/** @type {any} */ test, /** @type {unknown} */ error) => {
      selection.fail(names.get(test.retriedTest?.() ?? test), error);
    });
    if (selection.records) record(runner, selection.records, names);
    if (selection.trials) runTrials(runner, selection.trials, names);
  });
  // A promise that was rejected with nobody waiting is reported a moment later.
  await new Promise((done) => setImmediate(done));
  if (selection.isWhole && selection.passed && !model.options.exit) {
    // Mocha's own process would not end before this, and an error meanwhile would fail it.
    control.socket.unref();
    hangUp();
    await new Promise((done) => once('beforeExit', () => setImmediate(done)));
  }
  runner.dispose();
  exits.end(selection, ending);
}

/** @param {any} model */
async function serve(model) {
  const [control, modules, realm] = [new Control(), new Modules(), new Realm(globalThis)];
  for (;;) {
    const request = await control.next();
    if (request.discover) {
      control.answer(
        model.options.delay
          ? { broken: 'the tests run with --delay' }
          : { passed: true, files: [{ takesTrials: true }] },
      );
    } else {
      control.answer(
        await realm.run(request, (selection) =>
          runOnce(model, control, modules, selection).finally(() => modules.forget()),
        ),
      );
    }
  }
}

if (isWarm) switches.starting();
Object.defineProperty(globalThis, '__falsumSwitch', { value: switches.attach, configurable: true });
Mocha.prototype.loadFilesAsync = function () {
  return serve(this);
};
