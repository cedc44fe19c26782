'use strict';
// Trying mutants where a test stands. A driver puts copies of the test there, and each runs with a mutant or with none.

const switches = require('./switch.cjs');

class Trials {
  /**
   * For each trial that is over, whether its test has failed with the mutant.
   * @type {boolean[]}
   */
  failed = [];
  #all;
  /** @type {Map<string, number>} */
  #counts = new Map();
  /** @type {'other' | 'mutated' | 'control'} */
  #running = 'other';
  #hasFailed = { other: false, mutated: false, control: false };

  /** @param {[string, number, number][]} all Each is a test, a site and a mutant. */
  constructor(all) {
    this.#all = all;
    for (const [test] of all) this.#counts.set(test, (this.#counts.get(test) ?? 0) + 1);
  }

  /** Whether nothing more can be learned. What follows a failure with no mutant on may be its doing. */
  get isOver() {
    return this.#hasFailed.other || this.#hasFailed.control || this.failed.length === this.#all.length;
  }

  /**
   * How often a test is to run.
   * @param {string} name
   */
  copies(name) {
    return 2 * (this.#counts.get(name) ?? 0) || 1;
  }

  /**
   * Call it before the hooks of each test, and with no name at the start and the end of each suite.
   * @param {string} [name]
   */
  start(name) {
    if (this.#running === 'control' && !this.isOver) this.failed.push(this.#hasFailed.mutated);
    const [test, site, mutant] = this.#all[this.failed.length] ?? [];
    if (this.isOver || name !== test) this.#running = 'other';
    else this.#running = this.#running === 'mutated' ? 'control' : 'mutated';
    if (this.#running === 'mutated') this.#hasFailed.mutated = false;
    switches.choose(this.#running === 'mutated' ? site : -1, mutant ?? 1);
  }

  fail() {
    this.#hasFailed[this.#running] = true;
  }
}

module.exports = { Trials };
