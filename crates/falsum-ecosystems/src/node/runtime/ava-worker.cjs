'use strict';
// What AVA's one worker takes for a test file. Each request gets a runner of its own, behind the module that tests load.

const { existsSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join, resolve } = require('node:path');
const { pathToFileURL } = require('node:url');

const { Control } = require('./control.cjs');
const exits = require('./exits.cjs');
const { Modules } = require('./modules.cjs');
const { Realm } = require('./realm.cjs');

/** @typedef {import('./selection.cjs').Selection} Selection */

const home = process.env.FALSUM_RUNNER ?? '';
const load = (/** @type {string} */ path) => import(pathToFileURL(join(home, path)).href);
const { setImmediate } = globalThis;
const once = process.once.bind(process);
// AVA ends a worker whose file does not load it.
createRequire(join(home, 'package.json'))('ava');

/** @type {any} */
let chain;
/** @type {(error: unknown) => void} */
let onError = () => {};
/** @type {Map<unknown, unknown>} */
const rejections = new Map();

/** Gives what stands in for the `ava` module. Dependencies may hold on to it from one run to the next. */
function standIn() {
  const test = (/** @type {unknown[]} */ ...args) => chain(...args);
  /** @type {object} */
  const module = new Proxy(Object.assign(test, { registerCompletionHandler() {} }), {
    get: (own, key) => (key === 'default' ? module : (chain?.[key] ?? Reflect.get(own, key))),
  });
  return module;
}

/**
 * Leaves only the chosen tests to a runner.
 * @param {any} runner
 * @param {Selection} selection
 */
function prune({ tasks, runOnlyExclusive }, selection) {
  const isChosen = (/** @type {any} */ { title, metadata }) => {
    const isDue = !metadata.skipped && metadata.selected !== false && (metadata.exclusive || !runOnlyExclusive);
    return isDue && selection.choose([title]) !== undefined;
  };
  [tasks.serial, tasks.concurrent] = [tasks.serial.filter(isChosen), tasks.concurrent.filter(isChosen)];
  // What a test reaches can be told only while it runs by itself.
  if (selection.records) tasks.serial.push(...tasks.concurrent.splice(0));
}

/**
 * @param {any} runner
 * @param {Selection} selection
 * @param {(error?: unknown) => void} finish
 */
function takeOver(runner, selection, finish) {
  const { start, runTest } = runner;
  const emit = async (/** @type {string} */ name, /** @type {any} */ event) => {
    const { type, title, err: error } = event ?? {};
    if (type === 'test-failed' || type === 'hook-failed') {
      const details = (error.formattedDetails ?? error.values ?? []).flatMap(Object.values);
      const text = [title, error.message ?? error.formattedError, ...details].filter(Boolean).join('\n');
      selection.fail(type === 'test-failed' ? title.toWellFormed() : undefined, text);
    } else if (name === 'finish' || name === 'error') {
      finish(event);
    }
  };
  Object.defineProperty(runner, 'emit', { value: emit });
  runner.start = () => {
    prune(runner, selection);
    selection.records?.startSuite([]);
    return start.call(runner);
  };
  runner.runTest = (/** @type {any} */ task, /** @type {unknown} */ context) => {
    selection.records?.startTest([], task.title.toWellFormed());
    return runTest.call(runner, task, context);
  };
}

async function serve() {
  const { default: Runner } = await load('lib/runner.js');
  const settings = await load(
    existsSync(join(home, 'lib/worker/options.cjs')) ? 'lib/worker/options.cjs' : 'lib/worker/options.js',
  );
  const options = (settings.default ?? settings).get();
  process.removeAllListeners('uncaughtException').on('uncaughtException', (error) => onError(error));
  process.on('unhandledRejection', (reason, promise) => rejections.set(promise, reason));
  process.on('rejectionHandled', (promise) => rejections.delete(promise));
  const [control, modules, realm] = [
    new Control(() => process.kill(process.pid, 'SIGKILL')),
    new Modules(),
    new Realm(globalThis),
  ];
  modules.replace('ava', standIn());

  /**
   * Gives whether tests are still running, as after an uncaught exception.
   * @param {Selection} selection
   */
  async function runOnce(selection) {
    const file = resolve(options.projectDir, selection.request.file);
    const runner = new Runner({ ...options, file, failFast: selection.request.stop });
    chain = runner.chain;
    rejections.clear();
    exits.begin();
    const error = await new Promise((done) => {
      takeOver(runner, selection, done);
      onError = (error) => done(error ?? 'an uncaught exception');
      // AVA fails a test that waits once nothing is left to wait for.
      control.socket.unref();
      once('beforeExit', () => runner.activeRunnables.size > 0 || done('the file has no test'));
      modules.load(file).catch(onError);
    });
    process.removeAllListeners('beforeExit');
    // A promise that was rejected with nobody waiting is reported a moment later.
    await new Promise((done) => setImmediate(done));
    if (error || rejections.size > 0) selection.fail(undefined, error ?? [...rejections.values()][0]);
    exits.end(selection, { heedsExitCode: true });
    return runner.activeRunnables.size > 0;
  }

  for (;;) {
    let isBusy = false;
    const answer = await realm.run(await control.next(), async (selection) => {
      isBusy = await runOnce(selection).finally(() => modules.forget());
    });
    control.answer({ ...answer, mustExit: isBusy });
  }
}

serve();
