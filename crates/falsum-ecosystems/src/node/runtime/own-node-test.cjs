'use strict';
// A reporter for `node --test` that tells Falsum what the project's own command has run.

const { relative, resolve } = require('node:path');

const { Results } = require('./own-results.cjs');

/** @param {AsyncIterable<{ type: string, data: any }>} events */
module.exports = async function* (events) {
  const results = new Results();
  /** @type {string[]} */
  const titles = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (!/^test:(pass|fail)$/.test(type) || data.skip || data.todo || data.details?.type === 'suite') continue;
    // A file with no test of its own is reported under its path.
    const isFile = resolve(data.name) === data.file;
    const names = isFile ? [relative('.', data.file)] : [...titles.slice(0, data.nesting), data.name];
    results.add(data.file ?? '', names, type === 'test:pass');
  }
  results.write();
  yield '';
};
