'use strict';
// Putting the clock forward when a mutant leaves the tests waiting for nothing but a timer, as in a `waitFor` that fails.

const { readFileSync, readdirSync } = require('node:fs');

/** In milliseconds for each run. It is past the runners' usual time limits, and a timer that never ends gets no further. */
const MOST_SKIPPED = 12000;
const { clearTimeout, performance, process, setTimeout } = globalThis;
const { defineProperty } = Reflect;
const [activeResources, pid] = [process.getActiveResourcesInfo.bind(process), String(process.pid)];

/**
 * The timers that may be pending. They have the fields of Node's own `Timeout`.
 * @type {Set<any>}
 */
const timers = new Set();
const sample = setTimeout(() => {});
clearTimeout(sample);
const prototype = Object.getPrototypeOf(sample);
const { refresh } = prototype;
// Node assigns this field as it makes any timer, also for `timers/promises` and `AbortSignal.timeout`.
defineProperty(prototype, '_destroyed', {
  /** @param {boolean} value */
  set(value) {
    defineProperty(this, '_destroyed', { value, writable: true, enumerable: true, configurable: true });
    timers.add(this);
  },
});
prototype.refresh = function () {
  timers.add(this);
  return refresh.call(this);
};

/**
 * When a timer is due, by the clock of the event loop. A pending one is in a ring with the list of its duration.
 * @param {any} timer
 */
function dueTime(timer) {
  let list = timer._idlePrev;
  while (list && list !== timer && !('msecs' in list)) list = list._idlePrev;
  return timer._idleStart + (list?.msecs ?? NaN);
}

/** All that keeps the process alive, other than timers. */
function otherWork() {
  return activeResources().filter((kind) => kind !== 'Timeout').length;
}

/** Work on another thread, such as a hash, is not among the active resources. */
function areOtherThreadsAsleep() {
  try {
    const others = readdirSync('/proc/self/task').filter((thread) => thread !== pid);
    return others.every((thread) => /\) S [^)]*$/.test(readFileSync(`/proc/self/task/${thread}/stat`, 'latin1')));
  } catch {
    return false;
  }
}

class Clock {
  /** How many milliseconds this run has been spared. */
  skipped = 0;
  /** The answers from another process that the runner waits for. */
  awaited = 0;
  #usualWork = 0;
  #wasIdle = false;
  /** @type {any} */
  #watch;
  /** @type {(() => void)[]} */
  #undo = [];

  /** @param {any} global That of the tests. */
  constructor(global) {
    this.global = global;
    // Fake timers put their own in the place of these, and theirs must stand still.
    this.dates = new Set([Date, /** @type {DateConstructor} */ (global.Date)]);
  }

  /** @param {number | null} longestWait In seconds. After that long, waits are cut short. */
  start(longestWait) {
    for (const timer of timers) if (timer._destroyed) timers.delete(timer);
    [this.skipped, this.#wasIdle] = [0, false];
    if (longestWait === null) return;
    this.#usualWork = otherWork();
    this.#lookIn(1000 * longestWait);
  }

  stop() {
    clearTimeout(this.#watch);
    this.#undo.splice(0).forEach((undo) => undo());
  }

  /** @param {number} milliseconds */
  #lookIn(milliseconds) {
    this.#watch = setTimeout(() => this.#look(), milliseconds).unref();
    timers.delete(this.#watch);
  }

  #look() {
    const isIdle = this.awaited === 0 && otherWork() <= this.#usualWork && areOtherThreadsAsleep();
    // A thread that has just finished gets one turn of the event loop to say so.
    const maySkip = isIdle && this.#wasIdle;
    this.#wasIdle = isIdle && !maySkip;
    this.#lookIn(1);
    if (maySkip) this.#skipToNextTimer(this.#watch._idleStart);
  }

  /** @param {number} now By the clock of the event loop. */
  #skipToNextTimer(now) {
    const waits = [...timers]
      .map((timer) => ({ timer, left: dueTime(timer) - now }))
      .filter(({ left }) => !isNaN(left));
    const gap = waits.reduce((least, { left }) => Math.min(least, left - 1), Infinity);
    if (!(gap > 0 && this.skipped + gap <= MOST_SKIPPED)) return;
    if (this.skipped === 0) this.#shiftClocks();
    this.skipped += gap;
    for (const { timer, left } of waits) {
      const duration = timer._idleTimeout;
      refresh.call(Object.assign(timer, { _idleTimeout: left - gap }));
      timer._idleTimeout = duration;
    }
  }

  #shiftClocks() {
    const later = (/** @type {() => number} */ read) => () => read() + this.skipped;
    this.#replace(performance, 'now', later(performance.now.bind(performance)));
    for (const date of this.dates) {
      const now = later(date.now);
      this.#replace(date, 'now', now);
      const shifted = new Proxy(date, {
        construct: (inner, args, target) => Reflect.construct(inner, args.length > 0 ? args : [now()], target),
      });
      for (const global of [globalThis, this.global]) if (global.Date === date) this.#replace(global, 'Date', shifted);
    }
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {unknown} value
   */
  #replace(owner, name, value) {
    const old = Reflect.getOwnPropertyDescriptor(owner, name);
    defineProperty(owner, name, { value, writable: true, configurable: true });
    this.#undo.push(() => (old ? defineProperty(owner, name, old) : Reflect.deleteProperty(owner, name)));
  }
}

module.exports = { Clock };
