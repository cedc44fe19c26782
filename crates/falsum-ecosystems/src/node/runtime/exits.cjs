'use strict';
// Tests may leave a check for the end of their process, which a driver's process does not come to.

const { isDependency } = require('./control.cjs');

/** Stands for a listener's call of `process.exit`, after which no other is called. */
const ENDED = Symbol('ended');
/** @type {((code: number) => void)[]} */
const listeners = [];
let isCollecting = false;

process.on('newListener', (event, listener) => {
  if (event !== 'exit' || !isCollecting) return;
  const frames = String(new Error().stack).split('_addListener')[1]?.split('\n') ?? [];
  const caller = frames.find((frame) => !/node:events|<anonymous>\)$/.test(frame) && !frame.includes(__dirname));
  // Node and dependencies stay loaded, and their listeners would shut them down.
  if (caller && !/[( ]node:/.test(caller) && !isDependency(caller)) listeners.push(listener);
});

/** Call it before a run loads its tests. */
function begin() {
  [listeners.length, isCollecting] = [0, true];
}

/** For a runner that would end the process before any later listener is called. */
function ignoreLater() {
  isCollecting = false;
}

/**
 * Calls the run's listeners, and fails it as they would fail its process.
 * @param {import('./selection.cjs').Selection} selection
 * @param {{ heedsExitCode: boolean }} runner Some runners overwrite `process.exitCode`.
 */
function end(selection, { heedsExitCode }) {
  const [{ exit }, registered] = [process, process.listeners('exit')];
  const due = listeners.filter((listener) => registered.includes(listener));
  ignoreLater();
  for (const listener of due) process.removeListener('exit', listener);
  if (selection.isListing || !selection.passed) return;
  let status;
  process.exit = (code) => {
    status = code ?? process.exitCode;
    throw ENDED;
  };
  try {
    for (const listener of due) listener.call(process, 0);
    if (heedsExitCode) status = process.exitCode;
  } catch (error) {
    if (error !== ENDED) selection.fail(undefined, error);
  }
  [process.exit, process.exitCode] = [exit, 0];
  if (status) selection.fail(undefined, `the tests end with status ${status}`);
}

module.exports = { begin, end, ignoreLater };
