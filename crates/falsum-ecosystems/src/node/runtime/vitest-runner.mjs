// Vitest's `runner` in the one worker. It never gets to its own file, and runs those that Falsum asks for.

import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import vm from 'node:vm';

import { Control, checkOrigin, isDependency, isWarm } from './control.cjs';
import { Realm } from './realm.cjs';

/** @typedef {import('./selection.cjs').Selection} Selection */

/** Questions to the main process whose answers do not change. */
const REMEMBERED = ['fetch', 'fetchWarmModules', 'resolve', 'resolveId', 'resolveSnapshotPath', 'transform'];
const { FALSUM_RUNNER: home = '', FALSUM_FOLDER: folder = '', FALSUM_IGNORES_ERRORS: ignoresErrors } = process.env;
const { setImmediate } = globalThis;
const { kill, pid } = process;
const require = createRequire(join(home, 'package.json'));
const load = (/** @type {string} */ path) => import(pathToFileURL(path).href);

const { TestRunner, chai, vi } = await load(join(home, 'dist/index.js'));
const Base = TestRunner ?? (await load(join(home, 'dist/runners.js'))).VitestTestRunner;
const isBundled = !require('./package.json').dependencies['@vitest/runner'];
const { startTests } = await load(require.resolve(isBundled ? 'vitest/internal/browser' : '@vitest/runner'));
/** @type {any} */
const global = globalThis;

/**
 * By file and length. The files do not change, and reading a long text would cost more than running it.
 * @type {Map<string, unknown>}
 */
const compiled = new Map();
const { runInThisContext } = vm;
vm.runInThisContext = (code, options) => {
  if (typeof options !== 'object') return runInThisContext(code, options);
  const key = `${options.filename} ${code.length}`;
  if (!compiled.has(key)) {
    if (!code.startsWith("'use strict';async (")) return runInThisContext(code, options);
    checkOrigin(options.filename ?? '');
    compiled.set(key, runInThisContext(code, options));
  }
  return compiled.get(key);
};

/**
 * Keeps results from the main process, which has no use for them.
 * @param {any} rpc
 * @param {Realm['clock']} clock
 * @param {(error: unknown) => void} onError
 */
function quiet(rpc, clock, onError) {
  const ask = async (/** @type {string} */ name, /** @type {unknown[]} */ ...args) => {
    clock.awaited++;
    try {
      return await rpc[name](...args);
    } finally {
      clock.awaited--;
    }
  };
  /** @type {Map<string, unknown>} */
  const answers = new Map();
  const remembering =
    (/** @type {string} */ name) =>
    (/** @type {unknown[]} */ ...args) => {
      const key = JSON.stringify([name, args]);
      if (!answers.has(key)) answers.set(key, ask(name, ...args));
      return answers.get(key);
    };
  return new Proxy(
    {},
    {
      get(_, name) {
        if (name === 'onUnhandledError') return onError;
        if (typeof name !== 'string' || name === 'then') return undefined;
        if (REMEMBERED.includes(name)) return remembering(name);
        if (/^(on[A-Z]|snapshotSaved)/.test(name)) return async (/** @type {unknown[]} */ ...args) => args[1];
        return name.startsWith('$') ? rpc[name] : ask.bind(undefined, name);
      },
    },
  );
}

/** @param {any} state */
function forgetModules(state) {
  global.__vitest_mocker__.reset();
  vi.resetModules();
  /** @type {Map<string, any>} */
  const modules = state.evaluatedModules?.idToModuleMap ?? state.moduleCache;
  for (const id of modules.keys()) if (id.startsWith('mock:')) modules.delete(id);
  for (const path of Object.keys(require.cache)) {
    if (isDependency(path) || path.endsWith('.node')) continue;
    checkOrigin(path);
    delete require.cache[path];
  }
}

/** @param {any} suite @returns {string[]} */
function titlesOf(suite) {
  return suite && suite !== suite.file ? [...titlesOf(suite.suite), suite.name] : [];
}

export default class extends Base {
  /** @type {Selection | undefined} */
  #selection;
  /** @type {Map<unknown, string>} */
  #names = new Map();
  /** The tests whose retries are Falsum's own. */
  #retried = new WeakSet();

  async onBeforeCollect() {
    if (this.#selection) return;
    const state = global.__vitest_worker__;
    // Vitest forbids `process.exit` here. The host runs the teardown once this worker is gone.
    const [control, realm] = [new Control(() => kill(pid, 'SIGKILL')), new Realm(globalThis)];
    this.realm = realm;
    state.rpc = quiet(state.rpc, realm.clock, (error) => ignoresErrors || this.#selection?.fail(undefined, error));
    // Nobody reads the diff of a failure, which takes longer than the test.
    if (isWarm) chai.config.showDiff = false;
    for (;;) control.answer(await realm.run(await control.next(), (selection) => this.#runOnce(state, selection)));
  }

  /**
   * @param {any} state
   * @param {Selection} selection
   */
  async #runOnce(state, selection) {
    [this.#selection, this.#names, this.cancelRun] = [selection, new Map(), false];
    state.filepath = resolve(folder, selection.request.file);
    const [file] = await startTests([{ filepath: state.filepath }], this);
    // A promise that was rejected with nobody waiting is reported a moment later.
    await new Promise((done) => setImmediate(done));
    const report = (/** @type {any} */ task) => {
      const error = task.result?.state === 'fail' && (task.result.errors?.[0] ?? (task.tasks ? undefined : 'failed'));
      if (error) selection.fail(this.#names.get(task), error);
      task.tasks?.forEach(report);
    };
    report(file);
    for (const undo of ['useRealTimers', 'resetConfig', 'restoreAllMocks', 'unstubAllEnvs', 'unstubAllGlobals'])
      vi[undo]();
    forgetModules(state);
  }

  /**
   * @param {string} path
   * @param {string} source
   */
  importFile(path, source) {
    if (path === (this.config.setupFiles[0] ?? path)) this.realm?.registerHooks();
    return super.importFile(path, source);
  }

  /** @param {any[]} files */
  onBeforeRunFiles([file]) {
    this.#prune(file, []);
  }

  /**
   * Skips all but the chosen tests. Gives whether any is left.
   * @param {any} suite
   * @param {string[]} titles
   * @returns {boolean}
   */
  #prune(suite, titles) {
    let any = false;
    for (const task of suite.tasks) {
      const isDue = task.mode === 'run' || task.mode === 'queued';
      const name = isDue && !task.tasks ? this.#selection?.choose([...titles, task.name]) : undefined;
      if (name !== undefined) this.#names.set(task, name);
      if (name !== undefined && task.concurrent) this.#selection?.records?.giveUp();
      const isSimple = !task.retry && !task.repeats && !task.concurrent && !task.fails;
      if (name !== undefined && isSimple && this.#selection?.request.repeat) {
        task.retry = 2;
        this.#retried.add(task);
      }
      // An empty suite must run, for vitest to fail it.
      const isEmpty = isDue && task.tasks?.length === 0;
      if (name !== undefined || isEmpty || (task.tasks && this.#prune(task, [...titles, task.name]))) any = true;
      else if (isDue) task.mode = 'skip';
    }
    return any;
  }

  /** @param {any} suite */
  onBeforeRunSuite(suite) {
    if (suite.mode !== 'skip') this.#selection?.records?.startSuite(titlesOf(suite));
    return super.onBeforeRunSuite(suite);
  }

  /** @param {any} test */
  onBeforeRunTask(test) {
    const name = this.#names.get(test);
    if (name !== undefined) this.#selection?.records?.startTest(titlesOf(test.suite), name);
    return super.onBeforeRunTask(test);
  }

  /**
   * @param {any} test
   * @param {{ retry: number }} options
   */
  onBeforeTryTask(test, options) {
    if (this.#retried.has(test) && options.retry > 0) {
      this.#selection?.endTry(this.#names.get(test), test.result.errors?.[0] ?? 'failed');
      if (this.#selection?.suspect !== this.#names.get(test)) throw 'not tried again';
    }
    this.#selection?.beginTry();
    return super.onBeforeTryTask(test, options);
  }

  /** @param {any} test */
  onAfterRunTask(test) {
    const hasFailed = test.result?.state === 'fail';
    if (this.#retried.has(test))
      this.#selection?.endTry(this.#names.get(test), hasFailed && (test.result.errors?.[0] ?? 'failed'));
    if (this.#selection?.request.stop && (hasFailed || !this.#selection.passed)) this.cancelRun = true;
    return super.onAfterRunTask(test);
  }
}
