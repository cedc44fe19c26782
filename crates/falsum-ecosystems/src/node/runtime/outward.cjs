'use strict';
// Noticing that tests reach outside their process, and ending what they leave open there.

const childProcess = require('node:child_process');
const dgram = require('node:dgram');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const net = require('node:net');

const WRITES = 'appendFile chmod copyFile cp link mkdir mkdtemp rename rm rmdir symlink truncate unlink writeFile';

let [reached, wasTaken, hasAddon, isRunning] = [false, false, false, false];
/** @type {(() => void)[]} */
let closers = [];
/** @type {any[]} */
let servers = [];

/**
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, args: any[]) => void} [notice]
 */
function watch(owner, name, notice = () => (reached = true)) {
  if (typeof owner[name] !== 'function') return;
  owner[name] = new Proxy(owner[name], {
    apply(inner, self, args) {
      notice(self, args);
      return Reflect.apply(inner, self, args);
    },
  });
}

/** @param {(opened: any) => void} close */
function opening(close) {
  return (/** @type {unknown} */ opened) => {
    reached = true;
    closers.push(() => close(opened));
  };
}

for (const [owner, suffix] of /** @type {const} */ ([
  [fs, ''],
  [fs, 'Sync'],
  [fs.promises, ''],
])) {
  for (const name of WRITES.split(' ')) watch(owner, name + suffix);
  watch(
    owner,
    `open${suffix}`,
    (_, [, flags]) => (reached ||= typeof flags === 'number' ? flags % 4 > 0 : /^[wa]|\+/.test(flags)),
  );
}
for (const name of ['execFileSync', 'execSync', 'spawnSync']) watch(childProcess, name);
watch(
  childProcess.ChildProcess.prototype,
  'spawn',
  opening((child) => child.kill('SIGKILL')),
);
watch(net.Server.prototype, 'listen', (server) => {
  servers.push(server);
  opening(() => server.listening && server.close())(server);
});
/** A test may use a connection that an earlier one has made. */
const connected = new WeakSet();
watch(net.Socket.prototype, 'connect', (socket) => {
  reached = true;
  if (isRunning) connected.add(socket);
});
watch(net.Socket.prototype, 'write', (socket) => (reached ||= connected.has(socket)));
watch(dgram.Socket.prototype, 'bind');
// Nothing can be known of what native code does.
watch(
  process,
  'dlopen',
  (_, [, file]) => (hasAddon ||= !/swc|oxc|rollup|rolldown|unrs|fsevents|lightningcss/.test(file)),
);
syncBuiltinESMExports();

/** What was opened before this call stays open, such as a compiler's service. */
function begin() {
  [reached, wasTaken, isRunning, closers, servers] = [false, false, true, [], []];
}

/** Gives whether anything outside was reached since the last call. */
function take() {
  const was = reached;
  [reached, wasTaken] = [false, wasTaken || was];
  return was || hasAddon;
}

/** How many milliseconds to wait after some of the tests, which may lack the one that closes what is open. */
const LONGEST_WAIT = 1000;

/** Closes now the idle HTTP connections that their servers would close in some seconds. */
function hangUp() {
  for (const server of servers) if (server.keepAliveTimeout > 0) server.closeIdleConnections();
}

/** Gives whether anything outside was reached since `begin`. */
function end() {
  closers.splice(0).forEach((close) => close());
  isRunning = false;
  return reached || wasTaken || hasAddon;
}

module.exports = { LONGEST_WAIT, begin, end, hangUp, take, watch };
