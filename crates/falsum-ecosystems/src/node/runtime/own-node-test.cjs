'use strict';
// A reporter for `node --test` that tells Falsum what the project's own command has run.

const { relative, resolve } = require('node:path');

const { Results } = require('./own-results.cjs');

/**
 * Node names the file that declares a test, which may be a helper or the source of a built file. Falsum needs the file
 * that Node has started. Results come one such file after another, in the order of their start.
 */
class StartedFiles {
  /** @type {string[]} */
  #files = [];
  #current = -1;
  /** @type {(string | undefined)[]} */
  #byNumbering = [];
  /** @type {string[]} */
  #bySummary = [];

  /**
   * @param {{ type: string, data: any }} event
   * @param {number} count Of the results so far.
   */
  observe({ type, data }, count) {
    if (type === 'test:summary' && data.file) extend(this.#bySummary, count, data.file);
    if (data.nesting !== 0) return;
    if (type === 'test:enqueue' && isFile(data)) this.#files.push(data.file);
    // Before Node 22.10 a file has no summary, and only this number starts again with it.
    if (type === 'test:complete' && !isFile(data) && data.testNumber === 1) this.#current++;
    if (!isResult(type)) return;
    if (isFile(data)) this.#current = this.#files.indexOf(data.file);
    extend(this.#byNumbering, count, this.#files[this.#current]);
  }

  /**
   * @param {number} index Of a result.
   * @param {string} declaredIn
   */
  of(index, declaredIn) {
    if (this.#files.includes(declaredIn)) return declaredIn;
    return this.#bySummary[index] ?? this.#byNumbering[index] ?? declaredIn;
  }
}

/**
 * @template T
 * @param {T[]} list
 * @param {number} length
 * @param {T} value
 */
function extend(list, length, value) {
  while (list.length < length) list.push(value);
}

/** @param {string} type */
const isResult = (type) => type === 'test:pass' || type === 'test:fail';

/**
 * A file is announced under its path, and has a result under it if it has no test of its own.
 * @param {{ name: string, file?: string }} data
 */
const isFile = (data) => resolve(data.name) === data.file;

/** @param {AsyncIterable<{ type: string, data: any }>} events */
module.exports = async function* (events) {
  const [results, started] = [new Results(), new StartedFiles()];
  const tests = [];
  /** @type {string[]} */
  const titles = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (isResult(type) && !data.skip && !data.todo && data.details?.type !== 'suite') {
      const names = isFile(data) ? [relative('.', data.file)] : [...titles.slice(0, data.nesting), data.name];
      tests.push({ file: data.file ?? '', names, passed: type === 'test:pass' });
    }
    started.observe({ type, data }, tests.length);
  }
  tests.forEach(({ file, names, passed }, index) => results.add(started.of(index, file), names, passed));
  results.write();
  yield '';
};
