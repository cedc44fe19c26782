'use strict';
// Mocha's usual reporter, which also tells Falsum what the project's own command has run.

const { relative } = require('node:path');

const { Results } = require('./own-results.cjs');

const exported = require(process.env.FALSUM_RUNNER ?? '');

module.exports = class extends (exported.reporters ?? exported.default.reporters).Spec {
  /**
   * @param {any} runner
   * @param {unknown} options
   */
  constructor(runner, options) {
    super(runner, options);
    const [results, folder] = [new Results(), process.cwd()];
    const add = (/** @type {any} */ test, /** @type {boolean} */ passed) =>
      results.add(test.file ?? '', [relative(folder, test.file ?? ''), ...test.titlePath()], passed);
    runner.on('pass', (/** @type {unknown} */ test) => add(test, true));
    runner.on('fail', (/** @type {unknown} */ test) => add(test, false));
    runner.once('end', () => results.write());
  }
};
