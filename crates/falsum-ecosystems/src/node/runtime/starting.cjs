'use strict';
// Loaded first into a process that is to stay warm, so that the project's code which its start runs counts as static.

const switches = require('./switch.cjs');

switches.starting();
Object.defineProperty(globalThis, '__falsumSwitch', { value: switches.attach, configurable: true });
// A process that a test starts with the same flags runs its code anew each time.
process.execArgv = process.execArgv.filter((flag) => !flag.endsWith(__filename));
