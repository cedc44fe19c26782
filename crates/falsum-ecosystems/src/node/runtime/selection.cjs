'use strict';
// One request's tests: naming them, choosing among them, and gathering what came of them.

const { Records } = require('./records.cjs');
const switches = require('./switch.cjs');
const { Trials } = require('./trials.cjs');

const KEPT_OUTPUT = 8000;
/** In milliseconds. A test that took longer to fail is not tried again on the spot. */
const QUICK_FAILURE = 100;
const now = performance.now.bind(performance);

class Selection {
  /** @type {[string, string][]} */
  tests = [];
  /** @type {string[]} */
  failed = [];
  passed = true;
  output = '';
  /** @type {Map<string, number>} */
  #counts = new Map();
  #chosen = 0;
  #named;
  #began = 0;
  #repeats = 0;
  #passesUnmutated = false;
  /**
   * The test that is to be tried again.
   * @type {string | undefined}
   */
  suspect;

  /** @param {import('./control.cjs').Request} request */
  constructor(request) {
    this.request = request;
    this.#named = new Set(request.only ?? request.except);
    this.isListing = !request.only && !request.except;
    this.isWhole = request.except?.length === 0;
    this.records = request.records ? new Records(request.records) : undefined;
    this.trials = request.trials ? new Trials(request.trials) : undefined;
  }

  /**
   * Gives a test its name if it is to run. Each test must be offered, in order.
   * @param {string[]} titles Those of its suites, then its own.
   * @param {string} [file]
   */
  choose(titles, file = this.request.file) {
    const path = titles.join(' > ').toWellFormed();
    const plain = this.request.file ? path : `${file} > ${path}`;
    const count = (this.#counts.get(plain) ?? 0) + 1;
    this.#counts.set(plain, count);
    const name = count > 1 ? `${plain} #${count}` : plain;
    if (this.isListing) this.tests.push([name, file]);
    if (this.isListing || this.#named.has(name) !== Boolean(this.request.only)) return undefined;
    this.#chosen++;
    return name;
  }

  /**
   * @param {string | undefined} name
   * @param {unknown} error
   */
  fail(name, error) {
    this.trials?.fail();
    if (name !== undefined && this.failed.includes(name)) return;
    const { stack, message } = Object(error);
    const lines = String(stack?.includes?.(message) ? stack : (message ?? error)).split('\n');
    const own = lines.filter((line) => !/^\s+at .*(node_modules|node:|<anonymous>\)?$)/.test(line));
    this.passed = false;
    if (name !== undefined) this.failed.push(name);
    this.output = `${this.output}${name ?? this.request.file}\n${own.join('\n')}\n`.slice(-KEPT_OUTPUT);
  }

  beginTry() {
    this.#began = now();
  }

  /**
   * Takes in one try of a test. The first to fail gets two more, which save two runs that would load all anew:
   * one with the mutant, to rule out luck, and one without, to rule out what earlier runs left in the process.
   * @param {string | undefined} name
   * @param {unknown} error Nothing if it passed.
   */
  endTry(name, error) {
    const isSuspect = name !== undefined && name === this.suspect;
    const isQuick = now() - this.#began < QUICK_FAILURE;
    if (isSuspect && this.#repeats > 0) {
      [this.#passesUnmutated, this.suspect] = [!error, undefined];
    } else if (isSuspect) {
      this.suspect = error && switches.retry(false) ? name : undefined;
      this.#repeats = Number(this.suspect !== undefined);
    } else if (error) {
      if (this.passed && this.request.repeat && isQuick && switches.retry(true)) this.suspect = name;
      this.fail(name, error);
    }
  }

  get shouldStop() {
    return this.trials?.isOver ?? (this.request.stop && !this.passed);
  }

  answer() {
    const { tests, failed, passed, output } = this;
    const missing = this.#chosen < (this.request.only?.length ?? 0);
    const [repeats, passesUnmutated, failedTrials] = [this.#repeats, this.#passesUnmutated, this.trials?.failed];
    return { tests, failed, passed, output, missing, repeats, passesUnmutated, failedTrials };
  }
}

module.exports = { Selection };
