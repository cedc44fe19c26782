'use strict';
// Recording what each test of a run reaches and costs, as a line of JSON for each test and each shared set-up.
// A driver says when a suite or a test starts, and all that happens until the next start belongs to that one.

const { closeSync, ftruncateSync, openSync, writeSync } = require('node:fs');

const outward = require('./outward.cjs');
const switches = require('./switch.cjs');

const { stringify } = JSON;
const now = performance.now.bind(performance);
const cpuUsage = process.cpuUsage.bind(process);

class Records {
  #file;
  /**
   * The numbers of the set-ups that belong to each suite.
   * @type {Map<string, number[]>}
   */
  #suites = new Map();
  #setUps = 0;
  /**
   * What is running. Loading has no path, and all tests need it.
   * @type {{ path?: string[], test?: string }}
   */
  #owner = {};
  #began = now();
  #busy = cpuUsage();
  #steps = switches.stepsTaken();
  #isGivenUp = false;

  /** @param {string} path */
  constructor(path) {
    this.#file = openSync(path, 'a');
  }

  /** @param {string[]} path The file, and the titles of the suite and of those around it. */
  startSuite(path) {
    this.#endSpan();
    this.#owner = { path };
  }

  /**
   * @param {string[]} path That of its suite.
   * @param {string} test
   */
  startTest(path, test) {
    if (this.#owner.test !== '') this.#endSpan();
    this.#owner = { path, test };
  }

  /** For a runner that names a test only after its hooks have run. */
  startUnnamedTest() {
    if (this.#owner.test !== '') this.startTest([], '');
  }

  /** For tests that run at the same time, of which no line would be true. */
  giveUp() {
    this.#isGivenUp = true;
  }

  close() {
    this.#endSpan();
    switches.restoreReach();
    if (this.#isGivenUp) ftruncateSync(this.#file);
    closeSync(this.#file);
  }

  #endSpan() {
    const [{ path, test }, steps] = [this.#owner, switches.stepsTaken()];
    // Falsum times the start of a run by itself.
    const seconds = path ? (now() - this.#began) / 1000 : 0;
    const { user, system } = cpuUsage(this.#busy);
    const idle = Math.max(0, seconds - (user + system) / 1e6);
    const span = { reach: switches.takeReach(), seconds, idle, steps: steps - this.#steps, outward: outward.take() };
    if (path && test) {
      const keys = [[], ...path.map((_, index) => path.slice(0, index + 1))].map((each) => stringify(each));
      Object.assign(span, { test, needs: keys.flatMap((key) => this.#suites.get(key) ?? []) });
    } else {
      const key = stringify(path ?? []);
      this.#suites.set(key, [...(this.#suites.get(key) ?? []), this.#setUps++]);
    }
    writeSync(this.#file, `${stringify(span)}\n`);
    [this.#began, this.#busy, this.#steps] = [now(), cpuUsage(), steps];
  }
}

module.exports = { Records };
