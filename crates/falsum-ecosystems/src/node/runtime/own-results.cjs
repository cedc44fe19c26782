'use strict';
// The results of the project's own command, in the format of `jest --json`.

const { writeFileSync } = require('node:fs');

const { stringify } = JSON;
const path = `${process.env.FALSUM_RESULTS}/${process.pid}.json`;

class Results {
  /** @type {Map<string, object[]>} */
  #files = new Map();

  /**
   * @param {string} file
   * @param {string[]} titles
   * @param {boolean} passed
   */
  add(file, titles, passed) {
    if (!this.#files.has(file)) this.#files.set(file, []);
    this.#files.get(file)?.push({ title: titles.join(' > '), status: passed ? 'passed' : 'failed' });
  }

  write() {
    const testResults = [...this.#files].map(([name, assertionResults]) => ({ name, assertionResults }));
    writeFileSync(path, stringify({ testResults }));
  }
}

module.exports = { Results };
