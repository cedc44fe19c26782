'use strict';
// Runs inside the user's code: answers each switch, records reach and counts steps.
// It talks to Falsum through shared memory, as `docs/runtimes.md` describes.

const { existsSync, openSync, readSync, writeSync } = require('node:fs');
const { join } = require('node:path');

const MAGIC = 0x316d75736c616621n;
const DESCRIPTOR = 198;
const HEADER_BYTES = 64;
const [SWITCH, STEP_LIMIT, STEPS, HUNG, TABLE] = [2, 3, 4, 5, 7];
const [REACHED, STALE] = [1, 2];
const REFILL = 4096;
/** Code that catches this many errors in a row will not stop by itself. */
const MOST_THROWS = 20000;
const HANG = new Error('Falsum stopped this test, which does not end');

const words = new BigUint64Array(HEADER_BYTES / 8);
const halves = new Uint32Array(words.buffer);
const byte = new Uint8Array(1);
const { kill, pid } = process;

/** A child process may have lost the descriptor or the variable. With neither, its reach is untracked. */
function open() {
  try {
    if (readSync(DESCRIPTOR, words, 0, 8, 0) === 8 && words[0] === MAGIC) return DESCRIPTOR;
  } catch {
    // Not inherited.
  }
  const given = process.env.FALSUM_MEMORY ?? '';
  return openSync(existsSync(given) ? given : join(__dirname, 'untracked-memory'), 'r+');
}

const shared = open();
let [seen, taken] = [new Uint8Array(0), new Uint8Array(0)];
let [fuel, site, mutant, throws, generation] = [0, 0, 0, 0, 0];
let [isStarting, isRetrying] = [false, false];
/** Past the step limit, one run of a loop may take this many more turns. That is more than the usual steps. */
let mostTurns = 0;

/** Reads the switch again, for a new run in this process. */
function begin() {
  readSync(shared, words, 0, HEADER_BYTES, 0);
  [site, mutant] = [halves[2 * SWITCH], halves[2 * SWITCH + 1]];
  [fuel, throws, mostTurns, isStarting, isRetrying] = [REFILL, 0, 0, false, false];
  generation++;
  seen = new Uint8Array(Number(words[TABLE]) - HEADER_BYTES);
}

/** Marks what runs until the next `begin` as stale: the process will not run it again. */
function starting() {
  isStarting = true;
}

/**
 * For a test that has failed, and runs again in the state that it left: a hang there says nothing of the mutant.
 * @param {boolean} isMutated
 * @returns {boolean} Whether there is any point in it.
 */
function retry(isMutated) {
  isRetrying = true;
  if (!isMutated) site = -1;
  return mutant !== 0 && throws === 0;
}

/**
 * Turns on a mutant in this process alone.
 * @param {number} chosen Its site.
 * @param {number} number
 */
function choose(chosen, number) {
  [site, mutant] = [chosen, number];
}

/** @param {number} word */
function store(word) {
  writeSync(shared, words, 8 * word, 8, 8 * word);
}

function refill() {
  if (throws > 0) stop();
  readSync(shared, words, 8 * STEPS, 8, 8 * STEPS);
  words[STEPS] += BigInt(REFILL);
  store(STEPS);
  fuel = REFILL;
  if (words[STEPS] > words[STEP_LIMIT]) mostTurns = Number(words[STEP_LIMIT] / 1000n) + 1;
}

function stop() {
  if (throws === 0) {
    words[HUNG] = isRetrying ? 0n : 1n;
    store(HUNG);
  }
  fuel = 0;
  if (++throws > MOST_THROWS) kill(pid, 'SIGKILL');
  throw HANG;
}

/**
 * @param {number} reached
 * @param {number} mark
 */
function record(reached, mark) {
  seen[reached] |= mark;
  readSync(shared, byte, 0, 1, HEADER_BYTES + reached);
  byte[0] |= mark;
  writeSync(shared, byte, 0, 1, HEADER_BYTES + reached);
}

function stepsTaken() {
  readSync(shared, words, 8 * STEPS, 8, 8 * STEPS);
  return Number(words[STEPS]) + REFILL - fuel;
}

/** Gives the sites that are marked, by this process or its children, and starts marking anew. */
function takeReach() {
  if (taken.length !== seen.length) taken = new Uint8Array(seen.length);
  readSync(shared, seen, 0, seen.length, HEADER_BYTES);
  const sites = [];
  for (const mark of [REACHED, STALE, REACHED | STALE]) {
    for (let at = seen.indexOf(mark); at >= 0; at = seen.indexOf(mark, at + 1)) {
      taken[at] |= mark;
      sites.push(at);
    }
  }
  if (sites.length > 0) writeSync(shared, seen.fill(0), 0, seen.length, HEADER_BYTES);
  return sites;
}

/** Puts back all marks that were taken. */
function restoreReach() {
  writeSync(shared, taken, 0, taken.length, HEADER_BYTES);
  taken = new Uint8Array(0);
}

/**
 * Gives one instance of a module the function that tells which mutant is on at a site, or zero.
 * A negative site is the entry of a function, which is recorded with a mutant on too.
 * Site 0 comes with the number of a loop: negative as it starts, and positive at each turn.
 * @returns {(asked: number, loop: number) => number}
 */
function attach() {
  const born = generation;
  /** @type {Record<number, number>} */
  const turns = {};
  return (asked, loop) => {
    if (--fuel < 0) refill();
    if (asked === 0) {
      if (mostTurns === 0) return 0;
      if (loop < 0) turns[-loop] = 0;
      else if ((turns[loop] = (turns[loop] ?? 0) + 1) > mostTurns) stop();
      return 0;
    }
    if (asked < 0) asked = -asked;
    else if (mutant !== 0) return asked === site ? mutant : 0;
    // An instance from an earlier run keeps the state that it had then.
    const mark = born !== generation || isStarting ? STALE : REACHED;
    if ((seen[asked] & mark) === 0) record(asked, mark);
    return 0;
  };
}

begin();
module.exports = { attach, begin, choose, restoreReach, retry, starting, stepsTaken, takeReach };
