'use strict';
// Giving each run in a warm process the globals, environment and working folder that a new process would have.

const { Clock } = require('./clock.cjs');
const { isWarm } = require('./control.cjs');
const outward = require('./outward.cjs');
const { lastingNodes, savePage } = require('./page.cjs');
const { Selection } = require('./selection.cjs');
const storages = require('./storages.cjs');
const switches = require('./switch.cjs');

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { is } = Object;
// A test may have deleted it.
const { Map } = globalThis;
const BUILT_INS = 'Array Date Error Function JSON Map Math Number Object Promise Reflect RegExp Set String console';
const HOOKS = ['afterAll', 'afterEach', 'beforeAll', 'beforeEach'];
const [cwd, chdir] = [process.cwd.bind(process), process.chdir.bind(process)];

/** The own properties of one object, as they should be. */
class Shape {
  /** @param {object} owner */
  constructor(owner) {
    this.owner = owner;
    this.saved = new Map(ownKeys(owner).map((key) => [key, getOwnPropertyDescriptor(owner, key)]));
  }

  /** Puts them back. Gives those that had changed, as they were found. */
  restore() {
    /** @type {Map<string | symbol, PropertyDescriptor | undefined>} */
    const changes = new Map();
    const keys = ownKeys(this.owner);
    let known = 0;
    for (const key of keys) {
      const old = this.saved.get(key);
      if (old) known++;
      if (old?.writable && this.#holds(key, old.value)) continue;
      const now = getOwnPropertyDescriptor(this.owner, key);
      // Node defines many globals by a getter that replaces itself.
      const hasLoaded = old?.get && !now?.get && (typeof now?.value !== 'function' || now.value.name === key);
      if (hasLoaded && typeof now?.value === 'function') this.saved.set(key, now);
      else if (!old || !is(old.value, now?.value) || old.get !== now?.get) changes.set(key, now);
    }
    if (known < this.saved.size)
      for (const key of this.saved.keys()) if (!keys.includes(key)) changes.set(key, undefined);
    for (const key of changes.keys()) this.#set(key, this.saved.get(key));
    return changes;
  }

  /**
   * Much quicker than comparing descriptors.
   * @param {string | symbol} key
   * @param {unknown} value
   */
  #holds(key, value) {
    try {
      return /** @type {any} */ (this.owner)[key] === value;
    } catch {
      return false;
    }
  }

  /**
   * @param {string | symbol} key
   * @param {PropertyDescriptor | undefined} descriptor
   */
  #set(key, descriptor) {
    if (descriptor ? defineProperty(this.owner, key, descriptor) : deleteProperty(this.owner, key)) return;
    this.saved.set(key, getOwnPropertyDescriptor(this.owner, key));
  }

  /**
   * @param {string | symbol} key
   * @param {PropertyDescriptor | undefined} descriptor
   */
  adopt(key, descriptor) {
    if (descriptor) this.saved.set(key, descriptor);
    this.#set(key, this.saved.get(key));
  }
}

class Realm {
  /** @type {Shape[]} */
  #shapes = [];
  /**
   * Each with its own keys. React marks a node that it listens on, and the mark must go with the listeners.
   * @type {[object, Set<string | symbol>][]}
   */
  #nodes = [];
  /** @type {(() => void)[]} */
  #undo = [];
  /**
   * Hooks that dependencies registered as they loaded, by the place of the call.
   * @type {Map<string, [string, unknown[]]>}
   */
  #hooks = new Map();
  /** @type {Map<string, [string, unknown[]]>} */
  #noticed = new Map();
  #isListing = false;
  #isRunning = false;
  #folder = cwd();

  /** @param {any} global */
  constructor(global) {
    this.global = global;
    this.clock = new Clock(global);
    defineProperty(global, '__falsumSwitch', { value: switches.attach, configurable: true });
    if (!isWarm) return;
    const { clearTimeout, clearInterval } = global;
    this.#track(global, 'setTimeout', (timer) => clearTimeout(timer));
    this.#track(global, 'setInterval', (timer) => clearInterval(timer));
    for (const target of global.document ? [global, ...lastingNodes(global)] : []) {
      this.#track(target, 'addEventListener', (_, args) => target.removeEventListener(...args));
    }
    for (const name of ['on', 'addListener', 'prependListener']) {
      this.#track(global.process, name, (_, [event, listener]) => global.process.removeListener(event, listener));
    }
    this.resetPage = global.document?.documentElement ? savePage(global) : undefined;
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(result: unknown, args: any[]) => void} undo
   */
  #track(owner, name, undo) {
    owner[name] = new Proxy(owner[name], {
      apply: (inner, self, args) => {
        const result = Reflect.apply(inner, self, args);
        if (this.#isRunning) this.#undo.push(() => undo(result, args));
        return result;
      },
    });
  }

  /** Call it when the runner's globals are in place, before a file loads. A dependency registers its hooks only once. */
  registerHooks() {
    for (const [name, args] of this.#hooks.values()) this.global[name](...args);
    for (const name of HOOKS.filter((name) => this.#isListing && this.global[name])) {
      this.global[name] = new Proxy(this.global[name], {
        apply: (inner, self, args) => {
          const caller = new Error().stack?.split('\n')[2] ?? '';
          if (caller.includes('node_modules')) this.#noticed.set(caller, [name, args]);
          return Reflect.apply(inner, self, args);
        },
      });
    }
  }

  /**
   * Answers a request. `work` loads the tests anew and runs the chosen ones.
   * @param {import('./control.cjs').Request} request
   * @param {(selection: Selection) => Promise<void>} work
   */
  async run(request, work) {
    if (isWarm && this.#shapes.length === 0) {
      const builtIns = BUILT_INS.split(' ').flatMap((name) => [this.global[name], this.global[name].prototype]);
      const owners = [this.global, this.global.process.env, this.global.process, ...builtIns];
      this.#shapes = owners.filter(Boolean).map((owner) => new Shape(owner));
      this.#nodes = lastingNodes(this.global).map((node) => [node, new Set(ownKeys(node))]);
    }
    const first = await this.#attempt(request, work);
    const hooks = this.#noticed;
    if (isWarm && this.#isListing && (hooks.size > 0 || first.changes.some((changed) => changed.size > 0))) {
      // What happens on the first load alone is the doing of dependencies, which stay loaded.
      const second = await this.#attempt(request, work);
      for (const [caller, hook] of hooks) if (!this.#noticed.has(caller)) this.#hooks.set(caller, hook);
      first.changes.forEach((changed, index) => {
        for (const [key, descriptor] of changed) {
          if (!second.changes[index].has(key)) this.#shapes[index].adopt(key, descriptor);
        }
      });
    }
    return first.answer;
  }

  /**
   * @param {import('./control.cjs').Request} request
   * @param {(selection: Selection) => Promise<void>} work
   */
  async #attempt(request, work) {
    switches.begin();
    const selection = new Selection(request);
    [this.#isListing, this.#isRunning, this.#noticed] = [selection.isListing, true, new Map()];
    outward.begin();
    this.clock.start(request.longest_wait);
    await work(selection).catch((error) => selection.fail(undefined, error));
    this.clock.stop();
    this.#isRunning = false;
    selection.records?.close();
    const changes = this.#shapes.map((shape) => shape.restore());
    this.#undo.splice(0).forEach((undo) => undo());
    storages.release();
    this.resetPage?.();
    for (const [node, keys] of this.#nodes) ownKeys(node).forEach((key) => keys.has(key) || deleteProperty(node, key));
    if (cwd() !== this.#folder) chdir(this.#folder);
    const seen = { outward: !selection.isListing && outward.end(), hasSkippedTime: this.clock.skipped > 0 };
    return { changes, answer: { ...selection.answer(), ...seen } };
  }
}

module.exports = { Realm };
