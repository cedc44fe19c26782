'use strict';
// Jest's `testRunner` for one file. It keeps the environment, and runs jest-circus in it again for each request.

const { statSync } = require('node:fs');
const vm = require('node:vm');

const { checkOrigin, isDependency, isWarm } = require('./control.cjs');
const { Realm } = require('./realm.cjs');
const switches = require('./switch.cjs');

const contracts = process.env.FALSUM_CONTRACTS ? require('./ton-memory.cjs') : undefined;

/** @typedef {import('./selection.cjs').Selection} Selection */

/** Where jest 29 and 30 keep what `jest.mock` and its like have said. */
const MOCK_STATE = /^_?(explicit|virtual|mockFactories|moduleMockFactories|cjsFactories|esmFactories)/;
const [RETRY_TIMES, RETRY_IMMEDIATELY] = ['RETRY_TIMES', 'RETRY_IMMEDIATELY'].map((name) => Symbol.for(name));
/** As text, which tells it from a number that the project sets. */
const OWN_RETRIES = '2';
const { setImmediate } = globalThis;

/** @type {{ resolve: (stage: Stage) => void, reject: (error: unknown) => void }} */
let opening;

class Stage {
  /** @type {Selection | undefined} */
  #selection;
  /** @type {Map<unknown, string>} */
  #names = new Map();

  /** @param {any[]} args What jest gives a `testRunner`. */
  constructor([globalConfig, config, environment, runtime, path]) {
    this.args = [{ ...globalConfig, noStackTrace: true }, config, environment, runtime, path];
    this.config = config;
    this.environment = environment;
    this.runtime = runtime;
    this.realm = new Realm(environment.global);
    const registries = runtime.registries ?? {};
    /** @type {() => Map<string, unknown>} */
    this.modules = () => runtime._moduleRegistry ?? registries.moduleRegistry;
    /** @type {Map<string, unknown>} */
    this.internals = runtime._internalModuleRegistry ?? registries.internalModuleRegistry;
    const state = Object.entries(runtime.mockState ?? runtime).filter(
      ([key, map]) => MOCK_STATE.test(key) && map instanceof Map,
    );
    /** @type {Map<unknown, unknown>[]} */
    this.mocks = state.map(([, map]) => map);

    const handle = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
      this.#onEvent(event, state);
      return handle?.(event, state);
    };
    if (runtime.createScriptFromCode) {
      runtime.createScriptFromCode = remembering(runtime.createScriptFromCode.bind(runtime), (_, file) => file);
    }
    const [transformer, method] = runtime.transformCache
      ? [runtime.transformCache, 'transform']
      : [runtime, 'transformFile'];
    if (isWarm && transformer[method]) {
      // A contract's wrapper is written anew for each mutant.
      const stamp = (/** @type {string} */ file) => (contracts && !isDependency(file) ? statSync(file).mtimeMs : '');
      const nameOf = (/** @type {string} */ file, /** @type {unknown} */ options) =>
        file + JSON.stringify(options) + stamp(file);
      transformer[method] = remembering(transformer[method].bind(transformer), nameOf);
    }
  }

  /**
   * @param {any} event
   * @param {any} state
   */
  #onEvent(event, state) {
    const [selection, global, name] = [this.#selection, this.environment.global, this.#names.get(event.test)];
    // If the project has jest retry its tests, a failure is not final.
    const isRetrying = () =>
      (global[RETRY_TIMES] && global[RETRY_TIMES] !== OWN_RETRIES) || state.describeRetryOptions?.size > 0;
    if (event.name === 'setup') {
      this.realm.registerHooks();
    } else if (event.name === 'run_start') {
      if (!hasTests(state.rootDescribeBlock)) selection?.fail(undefined, 'the file has no test');
      this.#prune(state.rootDescribeBlock, []);
      const isConcurrent = [...this.#names.keys()].some((/** @type {any} */ test) => test.concurrent);
      if (isConcurrent) selection?.records?.giveUp();
      if (selection?.request.repeat && !isRetrying() && !isConcurrent)
        Object.assign(global, { [RETRY_TIMES]: OWN_RETRIES, [RETRY_IMMEDIATELY]: true });
    } else if (event.name === 'run_describe_start') {
      selection?.records?.startSuite(titlesOf(event.describeBlock));
      selection?.trials?.start();
    } else if (event.name === 'run_describe_finish') {
      selection?.trials?.start();
    } else if (event.name === 'test_start') {
      if (name !== undefined) selection?.records?.startTest(titlesOf(event.test.parent), name);
      selection?.trials?.start(name);
      if (selection?.shouldStop && selection.suspect !== name) event.test.mode = 'skip';
      selection?.beginTry();
    } else if (event.name === 'test_done' && !isRetrying()) {
      const { errors } = event.test;
      selection?.endTry(name, errors.length > 0 && ([errors[0]].flat().find(Boolean) ?? 'failed'));
    }
  }

  /**
   * Leaves only the chosen tests in a block.
   * @param {any} block
   * @param {string[]} titles
   * @returns {boolean} Whether there are any.
   */
  #prune(block, titles) {
    block.children = block.children.flatMap((/** @type {any} */ child) => {
      if (child.mode === 'skip' || child.mode === 'todo') return [];
      if (child.children) return this.#prune(child, [...titles, child.name]) ? [child] : [];
      const name = this.#selection?.choose([...titles, child.name]);
      if (name === undefined) return [];
      const more = child.concurrent ? 0 : (this.#selection?.trials?.copies(name) ?? 1) - 1;
      const copies = [child, ...Array.from({ length: more }, () => ({ ...child, errors: [], retryReasons: [] }))];
      return copies.filter((copy) => this.#names.set(copy, name));
    });
    if (block.children.length === 0) block.hooks = [];
    return block.children.length > 0;
  }

  /** @param {import('./control.cjs').Request} request */
  async run(request) {
    const answer = await this.realm.run(request, async (selection) => {
      [this.#selection, this.#names] = [selection, new Map()];
      const listeners = ['uncaughtException', 'unhandledRejection', 'rejectionHandled'].map((event) => ({
        event,
        all: process.rawListeners(event),
      }));
      try {
        this.runtime.enterTestCode?.();
        contracts?.remember((path) => this.runtime.requireModule(path), false);
        for (const path of isWarm ? this.config.setupFiles : []) await this.#setUp(path);
        const circus = require(this.config.circus);
        const result = await (circus.default ?? circus)(...this.args);
        if (selection.passed && (result.numFailingTests > 0 || result.testExecError))
          selection.fail(undefined, result.failureMessage);
        await new Promise((done) => setImmediate(done));
      } finally {
        for (const { event, all } of listeners) {
          process.removeAllListeners(event);
          all.forEach((listener) => process.on(event, /** @type {any} */ (listener)));
        }
        this.rewind();
      }
    });
    return { ...answer, inputs: contracts?.take() };
  }

  /** @param {string} path */
  async #setUp(path) {
    if (this.runtime.unstable_shouldLoadAsEsm(path)) return this.runtime.unstable_importModule(path);
    const exported = this.runtime.requireModule(path);
    return typeof exported === 'function' ? exported() : undefined;
  }

  rewind() {
    const { environment, runtime } = this;
    const loaded = [...this.modules()];
    // A dependency may have been given a mock, so it stays only where there are none.
    const lasting = this.mocks.some((map) => map.size > 0) ? [] : loaded.filter(([path]) => isDependency(path));
    loaded.forEach(([path]) => checkOrigin(path));
    loaded.forEach(([path]) => contracts?.note(path));
    environment.fakeTimersModern?.useRealTimers();
    environment.fakeTimers?.useRealTimers();
    runtime.restoreAllMocks();
    runtime.resetModules();
    this.mocks.forEach((map) => map.clear());
    lasting.forEach(([path, module]) => this.modules().set(path, module));
    for (const path of this.internals.keys()) if (path.includes('/jest-circus/build/')) this.internals.delete(path);
    delete environment.global[Symbol.for('EVENT_HANDLERS')];
  }
}

/** @param {any} block @returns {string[]} */
function titlesOf(block) {
  return block.parent ? [...titlesOf(block.parent), block.name] : [];
}

/** @param {any} block @returns {boolean} */
function hasTests(block) {
  return block.children.some((/** @type {any} */ child) => !child.children || hasTests(child));
}

/**
 * Compiles the same code once.
 * @param {(code: string, ...rest: any[]) => unknown} compile
 * @param {(code: string, ...rest: any[]) => string} nameOf
 */
function remembering(compile, nameOf) {
  /** @type {Map<string, { code: string, result: unknown }>} */
  const known = new Map();
  return (/** @type {string} */ code, /** @type {any[]} */ ...rest) => {
    const name = nameOf(code, ...rest);
    if (known.get(name)?.code !== code) known.set(name, { code, result: compile(code, ...rest) });
    return known.get(name)?.result;
  };
}

/** @type {WeakMap<object, (code: string, ...rest: any[]) => any>} */
const compilers = new WeakMap();
const { compileFunction } = vm;
vm.compileFunction = (code, parameters, options) => {
  const context = options?.parsingContext;
  if (!context) return compileFunction(code, parameters, options);
  if (!compilers.has(context))
    compilers.set(
      context,
      remembering(compileFunction, (_, names, { filename }) => `${filename} ${names}`),
    );
  return compilers.get(context)?.(code, parameters, options);
};

/** @param {any[]} args */
function testRunner(...args) {
  const stage = new Stage(args);
  if (isWarm) stage.rewind();
  opening.resolve(stage);
  return new Promise(() => {});
}

/**
 * @param {() => unknown} start Has jest run a file with this module for its `testRunner`.
 * @returns {Promise<Stage>}
 */
testRunner.open = (start) =>
  new Promise((resolve, reject) => {
    opening = { resolve, reject };
    switches.begin();
    start();
  });

/** @param {unknown} error */
testRunner.refuse = (error) => opening.reject(error);
testRunner.Stage = Stage;

module.exports = testRunner;
