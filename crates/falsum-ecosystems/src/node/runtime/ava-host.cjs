'use strict';
// The driver for AVA. Its own command reads the settings and starts one worker, which loads `ava-worker.cjs` in place
// of a test file.

const childProcess = require('node:child_process');
const { createRequire } = require('node:module');
const { join, relative, resolve } = require('node:path');
const { pathToFileURL } = require('node:url');

const { Control, isWarm } = require('./control.cjs');

const home = process.env.FALSUM_RUNNER ?? '';
const load = (/** @type {string} */ path) => import(pathToFileURL(resolve(home, path)).href);

/** @param {any} options */
function unsupportedReason(options) {
  if (options.providers?.length > 0) return 'AVA compiles the tests with a provider';
  return process.argv.slice(2).some((word) => /:\d/.test(word)) ? 'AVA is given line numbers' : undefined;
}

/**
 * @param {string[]} paths
 * @param {string | undefined} broken
 */
async function answerUntilTests(paths, broken) {
  const [control, files] = [new Control(), paths.map((path) => ({ file: relative('', path) }))];
  while ((await control.next()).discover) control.answer({ passed: true, files, broken });
  control.socket.destroy();
}

function takeOverWorker() {
  const { fork } = childProcess;
  childProcess.fork = (/** @type {any[]} */ ...args) => {
    // What AVA's `require` setting loads is not loaded again.
    if (isWarm) args[2].execArgv.unshift(`--require=${join(__dirname, 'starting.cjs')}`);
    const worker = Reflect.apply(fork, childProcess, args);
    childProcess.fork = fork;
    worker.send = new Proxy(worker.send, {
      apply(send, self, given) {
        if (given[0].ava?.type === 'options') given[0].ava.options.file = join(__dirname, 'ava-worker.cjs');
        return Reflect.apply(send, self, given);
      },
    });
    // The worker never finishes, so it was dismissed or has crashed.
    return worker.on('exit', () => process.exit(1));
  };
}

async function main() {
  // AVA's own modules cannot load before its command has begun, so this changes the class that they extend.
  const { prototype } = (await load(createRequire(join(home, 'package.json')).resolve('emittery'))).default;
  const { emit } = prototype;
  prototype.emit = async function (/** @type {string} */ name, /** @type {any} */ plan) {
    if (name === 'run') {
      await answerUntilTests(plan.files, unsupportedReason(this.options));
      Object.assign(this.options, { concurrency: 1, workerThreads: false });
      takeOverWorker();
    }
    return emit.call(this, name, plan);
  };
  // The worker waits for questions, which AVA would take for a hang.
  const end = process.argv.indexOf('--');
  process.argv.splice(end < 0 ? Infinity : end, 0, '--timeout=500h');
  const { bin } = require(join(home, 'package.json'));
  await load(bin.ava ?? bin);
}

main();
