'use strict';
// The driver for tape. Each run has a harness of its own, behind the module that the tests load.

const { createRequire } = require('node:module');
const { join, relative, resolve } = require('node:path');
const { PassThrough } = require('node:stream');

const { Control, isWarm } = require('./control.cjs');
const exits = require('./exits.cjs');
const { Modules } = require('./modules.cjs');
const { LONGEST_WAIT, hangUp } = require('./outward.cjs');
const { Realm } = require('./realm.cjs');
const switches = require('./switch.cjs');

const requireOwn = createRequire(join(process.env.FALSUM_RUNNER ?? '', 'package.json'));
const [real, glob] = [requireOwn('./'), requireOwn('glob')];
const folder = process.cwd();
const files = process.argv
  .splice(2)
  .flatMap((word) => (glob.hasMagic(word) ? glob.sync(word) : [word]))
  .map((file) => require.resolve(resolve(file)));
const { clearTimeout, setImmediate, setTimeout } = globalThis;
const once = process.once.bind(process);

/**
 * Files that every run needs, since they have no test of their own.
 * @type {Set<string>}
 */
const shared = new Set();
/** @type {any} */
let harness;
/**
 * Ends the run under way as a crash would end tape.
 * @type {((error: unknown) => void) | undefined}
 */
let crash;
let hasFailed = () => false;

/** Gives what stands in for the `tape` module. Dependencies may hold on to it from one run to the next. */
function standIn() {
  const started = () => (exits.ignoreLater(), harness);
  const test = (/** @type {unknown[]} */ ...args) => started()(...args);
  const methods = ['only', 'onFinish', 'onFailure'].map((name) => [
    name,
    (/** @type {unknown[]} */ ...args) => started()[name](...args),
  ]);
  const quiet = { createStream: () => new PassThrough(), skip: real.Test.skip, wait() {}, run() {} };
  return Object.assign(test, real, Object.fromEntries(methods), quiet, { test, getHarness: started });
}

/**
 * Loads the test files, and leaves only the chosen tests in the harness. Gives their names.
 * @param {import('./selection.cjs').Selection} selection
 */
async function load(selection) {
  const [wanted, results] = [selection.request.files, harness._results];
  /** @type {Map<any, string>} */
  const homes = new Map();
  for (const file of files) {
    if (isWarm && wanted.length > 0 && !shared.has(file) && !wanted.includes(relative(folder, file))) {
      exits.ignoreLater();
      continue;
    }
    await modules.load(file);
    const added = results.tests.slice(homes.size);
    for (const test of added) homes.set(test, relative(folder, file));
    if (selection.isListing && added.length === 0) shared.add(file);
  }
  /** @type {Map<unknown, string>} */
  const names = new Map();
  results.tests = [...homes].flatMap(([test, file]) => {
    const isDue = !test._skip && (!results._only || results._only === test);
    const name = isDue ? selection.choose([String(test.name)], file) : undefined;
    return name !== undefined && names.set(test, name) ? [test] : [];
  });
  return names;
}

/** @param {import('./selection.cjs').Selection} selection */
async function runOnce(selection) {
  harness = real.createHarness({ autoclose: false });
  // Since tape 5.12 a harness starts itself soon after its first test, while later files may still be loading.
  harness._results.removeAllListeners('_push');
  exits.begin();
  const [names, results] = [await load(selection), harness._results];
  if (selection.isListing) return exits.end(selection, { heedsExitCode: false });
  /** @type {string | undefined} */
  let running;
  /** @type {NodeJS.Timeout | undefined} */
  let deadline;
  const unended = new Set();
  hasFailed = () => !selection.passed || unended.size > 0;
  await new Promise((done) => {
    const fail = (/** @type {unknown} */ error) => {
      selection.fail(running, error);
      if (selection.shouldStop) results.tests.length = 0;
    };
    const watch = (/** @type {any} */ test) => {
      if (!test._skip) unended.add(test);
      test.on('end', () => unended.delete(test));
      if (names.has(test)) test.on('prerun', () => selection.records?.startTest([], names.get(test) ?? ''));
      test.on('prerun', () => (running = names.get(test) ?? running)).on('test', watch);
      test.on('result', (/** @type {any} */ result) => {
        if (typeof result !== 'string' && !result.ok && !result.todo) fail(result.error ?? result.name);
      });
    };
    results.tests.forEach(watch);
    results.on('_push', watch).prependListener('done', () => {
      // Tape's own process ends only when nothing is left to wait for, and an error meanwhile fails it.
      if (selection.passed) hangUp();
      else setImmediate(done);
      if (!selection.isWhole) deadline = setTimeout(done, LONGEST_WAIT).unref();
    });
    crash = (error) => (fail(error), (results.tests.length = 0), done(undefined));
    once('beforeExit', () => setImmediate(() => (hasFailed() ? crash?.('the test never ends') : done(undefined))));
    control.socket.unref();
    harness.createStream({ objectMode: true });
  });
  clearTimeout(deadline);
  process.removeAllListeners('beforeExit');
  if (process.exitCode && selection.passed) selection.fail(undefined, `the tests end with status ${process.exitCode}`);
  [crash, process.exitCode] = [undefined, 0];
  exits.end(selection, { heedsExitCode: false });
}

const [control, modules, realm] = [new Control(), new Modules(), new Realm(globalThis)];
modules.replace('tape', standIn());
process.on('uncaughtException', (error) => {
  if (!crash) throw error;
  if (process.listenerCount('uncaughtException') === 1) crash(error);
});
// Tests may end the process themselves, and tape then fails it unless all have passed.
process.on('exit', () => (process.exitCode ||= Number(crash !== undefined && hasFailed())));

async function serve() {
  for (;;) {
    const request = await control.next();
    if (request.discover) {
      control.answer({ passed: true, files: [{}] });
    } else {
      control.answer(await realm.run(request, (selection) => runOnce(selection).finally(() => modules.forget())));
    }
  }
}

if (isWarm) switches.starting();
serve();
