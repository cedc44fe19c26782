'use strict';
// The driver for jest, as its `runner`. Each test file gets an environment that stays, in `jest-stage.cjs`.

const { createRequire } = require('node:module');
const { join, relative } = require('node:path');

const { Control } = require('./control.cjs');
const stages = require('./jest-stage.cjs');

const core = createRequire(join(process.env.FALSUM_RUNNER ?? '', 'package.json')).resolve('@jest/core');
const TestRunner = createRequire(core)('jest-runner').default;
const folder = process.cwd();

/**
 * A type error is no kill, so ts-jest is told not to look for any.
 * @param {any} config
 */
function adjust(config) {
  const transform = config.transform.map((/** @type {[string, string, object]} */ [pattern, path, options]) => [
    pattern,
    path,
    path.includes('ts-jest') ? { ...options, diagnostics: false } : options,
  ]);
  return { ...config, transform, testRunner: join(__dirname, 'jest-stage.cjs'), circus: config.testRunner };
}

module.exports = class extends TestRunner {
  /**
   * @param {any[]} tests
   * @param {unknown} watcher
   */
  runTests(tests, watcher) {
    // Jest runs its global teardown once this is done.
    return new Promise((done, fail) => this.#serve(new Control(() => done(undefined)), tests, watcher).catch(fail));
  }

  /**
   * @param {Control} control
   * @param {any[]} tests
   * @param {unknown} watcher
   */
  async #serve(control, tests, watcher) {
    const projects = [...new Set(tests.map((test) => test.context.config))];
    const configs = projects.map(adjust);
    const nameOf = (/** @type {any} */ config) => config.displayName?.name ?? relative(folder, config.rootDir);
    const describe = (/** @type {any} */ test) => ({
      file: relative(folder, test.path),
      project: nameOf(test.context.config),
    });
    const byKey = new Map(tests.map((test) => [Object.values(describe(test)).join('\n'), test]));
    /** @type {Map<string, InstanceType<typeof stages.Stage>>} */
    const open = new Map();
    this.on('test-file-failure', (/** @type {[unknown, unknown]} */ [, error]) => stages.refuse(error));
    for (;;) {
      const request = await control.next();
      if (request.discover) {
        const isForeign = projects.some((config) => !config.testRunner.includes('jest-circus'));
        const files = [...byKey.keys()]
          .sort()
          .map((key) => ({ ...describe(byKey.get(key)), takesTrials: true, isIsolated: true }));
        control.answer(
          isForeign ? { broken: 'jest has a testRunner other than jest-circus' } : { passed: true, files },
        );
        continue;
      }
      const key = `${request.file}\n${request.project}`;
      try {
        const { context, path } = byKey.get(key);
        const config = configs[projects.indexOf(context.config)];
        const start = () => super.runTests([{ path, context: { ...context, config } }], watcher, { serial: true });
        const stage = open.get(key) ?? (await stages.open(start));
        open.set(key, stage);
        control.answer(await stage.run(request));
      } catch (error) {
        control.answer({ passed: false, output: String(Object(error).stack ?? error) });
      }
    }
  }
};
