'use strict';
// Runs inside a server that stays up while mutants come and go: answers each switch, records reach and counts steps.
// It talks to Falsum through shared memory, as `docs/runtimes.md` describes.

const { openSync, readSync, writeSync } = require('node:fs');
const { join } = require('node:path');
const { setImmediate } = require('node:timers');

const HEADER_BYTES = 64;
const [SWITCH, STEP_LIMIT, STEPS, HUNG, EPOCH, TABLE] = [2, 3, 4, 5, 6, 7];
const REFILL = 4096;
/** Code that catches this many errors in a row will not stop by itself. */
const MOST_THROWS = 20000;
const REACHED = Uint8Array.of(1);

const words = new BigUint64Array(HEADER_BYTES / 8);
const halves = new Uint32Array(words.buffer);
const shared = openSync(join(__dirname, 'memory'), 'r+');
let seen = new Uint8Array(0);
let [fuel, site, mutant, throws, epoch, isCurrent] = [REFILL, 0, 0, 0, -1n, false];

/** Node cannot map the shared memory, so it is read once in each turn of the event loop in which any switch is asked. */
function refresh() {
  readSync(shared, words, 0, HEADER_BYTES, 0);
  [site, mutant, throws, isCurrent] = [halves[2 * SWITCH], halves[2 * SWITCH + 1], 0, true];
  if (words[EPOCH] !== epoch) [epoch, seen] = [words[EPOCH], new Uint8Array(Number(words[TABLE]) - HEADER_BYTES)];
  setImmediate(() => (isCurrent = false));
}

function refill() {
  readSync(shared, words, 8 * STEP_LIMIT, 16, 8 * STEP_LIMIT);
  words[STEPS] += BigInt(REFILL);
  words[HUNG] = BigInt(words[STEPS] > words[STEP_LIMIT]);
  writeSync(shared, words, 8 * STEPS, 16, 8 * STEPS);
  fuel = words[HUNG] ? 0 : REFILL;
  if (fuel > 0) return;
  if (++throws > MOST_THROWS) process.kill(process.pid, 'SIGKILL');
  throw new Error('Falsum stopped this code, which does not end');
}

/**
 * Which mutant is on at a site, or zero. With one on, only its own site is recorded.
 * @param {number} asked
 */
module.exports = (asked) => {
  if (!isCurrent) refresh();
  if (--fuel < 0) refill();
  if (asked <= 0 || (mutant !== 0 && asked !== site)) return 0;
  if (seen[asked] === 0) seen[asked] = writeSync(shared, REACHED, 0, 1, HEADER_BYTES + asked);
  return mutant;
};
