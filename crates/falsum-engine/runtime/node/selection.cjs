'use strict';
// One request's tests: naming them, choosing among them, and gathering what came of them.

const KEPT_OUTPUT = 8000;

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

  /** @param {import('./control.cjs').Request} request */
  constructor(request) {
    this.request = request;
    this.#named = new Set(request.only ?? request.except);
    this.isListing = !request.only && !request.except;
    this.isWhole = request.except?.length === 0;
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
    const { stack, message } = Object(error);
    const lines = String(stack?.includes?.(message) ? stack : (message ?? error)).split('\n');
    const own = lines.filter((line) => !/^\s+at .*(node_modules|node:|<anonymous>\)?$)/.test(line));
    this.passed = false;
    if (name !== undefined) this.failed.push(name);
    this.output = `${this.output}${name ?? this.request.file}\n${own.join('\n')}\n`.slice(-KEPT_OUTPUT);
  }

  get shouldStop() {
    return this.request.stop && !this.passed;
  }

  answer() {
    const { tests, failed, passed, output } = this;
    return { tests, failed, passed, output, missing: this.#chosen < (this.request.only?.length ?? 0) };
  }
}

module.exports = { Selection };
