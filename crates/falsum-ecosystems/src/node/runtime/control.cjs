'use strict';
// The driver's end of the socket on which Falsum asks, a line of JSON each way.

const { statSync, writeSync } = require('node:fs');
const { connect } = require('node:net');
const { sep } = require('node:path');
const { setFlagsFromString } = require('node:v8');

const switches = require('./switch.cjs');

/**
 * With neither `only` nor `except`, tests are listed but not run.
 * @typedef {object} Request
 * @property {boolean} discover
 * @property {string} file
 * @property {string} project
 * @property {string[]} [only]
 * @property {string[]} [except]
 * @property {string[]} files
 * @property {boolean} stop
 * @property {boolean} fresh
 * @property {boolean} repeat
 * @property {number | null} longest_wait
 * @property {string} [records]
 * @property {[string, number, number][]} [trials]
 */

const { parse, stringify } = JSON;
const { rss } = process.memoryUsage;
const exit = process.exit.bind(process);
const { FALSUM_ORIGINAL: original = '', FALSUM_MIRROR: mirror = '', TMPDIR: temporary = '' } = process.env;
const isWarm = Boolean(process.env.FALSUM_WARM);
/** A process is replaced once it has grown this much since it last loaded a file for the first time. */
const MOST_GROWTH = 300 * 2 ** 20;
const MEMORY_CHECK = 16;
const began = Date.now() - 1000 * process.uptime();
/** @type {Set<string>} */
const checked = new Set();
/** A test has loaded code that it wrote itself, which every cache in this process would keep. */
let hasWrittenCode = false;

// The other cores have workers of their own, and code that is loaded anew for each run seldom repays optimising.
if (isWarm && /^1[23]\./.test(process.versions.v8)) {
  ['--no-parallel-scavenge', '--invocation-count-for-turbofan=30000'].forEach((flag) => setFlagsFromString(flag));
}

// Each test notes its stack as it is declared. In code from this compiler, that takes longer the longer its file is.
if (isWarm) setFlagsFromString('--no-sparkplug');

class Control {
  /** @type {string[]} */
  #lines = [''];
  /** @type {(() => void) | undefined} */
  #wake;
  #answers = 0;
  #loaded = 0;
  socket = connect(process.env.FALSUM_CONTROL ?? '');

  /** @param {() => void} [onDismissal] Called when Falsum hangs up. It must run the teardown, and end the process. */
  constructor(onDismissal = () => exit(0)) {
    const end = () => {
      switches.retry(false);
      onDismissal();
    };
    this.socket.on('end', end).on('error', end);
    this.socket.setEncoding('utf8').on('data', (text) => {
      this.#lines.push(...(this.#lines.pop() + String(text)).split('\n'));
      this.#wake?.();
    });
  }

  /** @returns {Promise<Request>} */
  async next() {
    this.socket.ref();
    while (this.#lines.length < 2) await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    return parse(this.#lines.shift() ?? '');
  }

  /** @param {{ [key: string]: unknown, tests?: unknown[], mustExit?: boolean }} answer */
  answer(answer) {
    if (answer.tests?.length || this.#loaded === 0) this.#loaded = rss();
    const hasGrown = ++this.#answers % MEMORY_CHECK === 0 && rss() > this.#loaded + MOST_GROWTH;
    // A lone half of a surrogate pair is not valid in UTF-8.
    const text = stringify({ ...answer, mustExit: answer.mustExit || hasGrown || hasWrittenCode }).replace(
      /(?<!\\)((?:\\\\)*)\\ud[89a-f]../g,
      '$1?',
    );
    this.socket.write(`${text}\n`);
  }
}

/** @param {string} path */
function isDependency(path) {
  return path.includes(`${sep}node_modules${sep}`);
}

/**
 * Tells Falsum if a loaded file is the user's own and not its copy, or is newer than this process.
 * @param {string} path
 */
function checkOrigin(path) {
  const isWritable = [mirror, temporary].some((folder) => path.startsWith(folder + sep)) && !isDependency(path);
  if (isWritable && !checked.has(path)) {
    checked.add(path);
    hasWrittenCode ||= (statSync(path.split('?')[0], { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > began;
  }
  if (path.startsWith(original + sep) && !path.startsWith(mirror + sep) && !isDependency(path)) {
    writeSync(2, `falsum-original: ${path}\n`);
  }
}

module.exports = { Control, checkOrigin, isDependency, isWarm };
