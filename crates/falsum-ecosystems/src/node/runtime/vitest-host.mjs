// The driver for vitest. It starts one worker, and leaves the questions to `vitest-runner.mjs` there.

import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';

import { Control, isWarm } from './control.cjs';
import switches from './switch.cjs';

const POOLS = ['forks', 'threads', 'vmForks', 'vmThreads'];
const folder = process.cwd();

if (isWarm) switches.starting();
Object.defineProperty(globalThis, '__falsumSwitch', { value: switches.attach, configurable: true });
Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
const { createVitest, parseCLI } = await import(
  pathToFileURL(join(process.env.FALSUM_RUNNER ?? '', 'dist/node.js')).href
);
const { filter, options } = parseCLI(['vitest', ...process.argv.slice(2)]);
const forced = {
  watch: false,
  run: true,
  ui: false,
  api: false,
  cache: false,
  reporters: [{}],
  coverage: { enabled: false },
};
const vitest = await createVitest('test', { ...options, ...forced });

/** @type {any[]} */
const all = await vitest.globTestSpecifications(filter);
const specifications = all
  .filter(({ pool }) => pool !== 'typescript')
  .sort((a, b) => (a.moduleId < b.moduleId ? -1 : 1));

/** @type {string[]} */
const environments = [];
const files = specifications.map(({ moduleId, project, pool }) => {
  const comments = readFileSync(moduleId, 'utf8').match(/@(vitest|jest)-environment.*/g);
  // Vitest 3 can choose an environment by a file's name.
  const byName = project.config.environmentMatchGlobs?.length ? moduleId.replace(/[^/.]*(?=\.[^/]*$)/, '') : '';
  const environment = `${project.name} ${comments} ${byName}`;
  if (!environments.includes(environment)) environments.push(environment);
  return {
    file: relative(folder, moduleId),
    project: project.name,
    environment: String(environments.indexOf(environment) || ''),
    isIsolated: [project.config, vitest.config].every(
      ({ isolate, poolOptions }) =>
        isolate !== false &&
        poolOptions?.[pool]?.isolate !== false &&
        !poolOptions?.[pool]?.singleFork &&
        !poolOptions?.[pool]?.singleThread,
    ),
  };
});

function unsupportedReason() {
  for (const { pool, project } of specifications) {
    if (!POOLS.includes(pool)) return `vitest has the pool ${pool}`;
    if (project.config.runner) return 'vitest has a custom runner';
    if (project.config.experimental?.viteModuleRunner === false) return 'vitest runs without its module runner';
  }
  return vitest.config.onUnhandledError ? 'vitest has an onUnhandledError' : undefined;
}

const control = new Control();
let request = await control.next();
for (; request.discover; request = await control.next())
  control.answer({ passed: true, files, broken: unsupportedReason() });
control.socket.destroy();

const { moduleId, project } =
  specifications[files.findIndex((each) => each.file === request.file && each.project === request.project)];
// The first flag for Node is Falsum's, and sizes the heap.
Object.assign(project.config, {
  runner: join(import.meta.dirname, 'vitest-runner.mjs'),
  pool: 'forks',
  execArgv: [...process.execArgv.slice(0, 1), ...(project.config.execArgv ?? [])],
  allowOnly: true,
  bail: 0,
  disableConsoleIntercept: true,
});
for (const { snapshotOptions } of [project.config, vitest.config]) snapshotOptions.updateSnapshot = 'none';
process.env.FALSUM_FOLDER = folder;
process.env.FALSUM_IGNORES_ERRORS = vitest.config.dangerouslyIgnoreUnhandledErrors ? '1' : '';

async function end() {
  switches.retry(false);
  // The pool goes on writing to the worker that is gone, and vitest would exit on that error in mid-teardown.
  process.removeAllListeners('unhandledRejection').on('unhandledRejection', () => {});
  // Closing takes a while, and only a global set-up leaves anything to release.
  if ([vitest, ...vitest.projects].some(({ config }) => config.globalSetup?.length)) await vitest.close();
  process.exit(1);
}

process.removeAllListeners('SIGINT').on('SIGINT', () => {});
try {
  const { unhandledErrors } = await vitest.runTestSpecifications([
    project.createSpecification(moduleId, undefined, 'forks'),
  ]);
  // The worker never finishes, so it was dismissed, has crashed or could not start.
  for (const error of unhandledErrors) console.error(error.cause ?? error.stack ?? error);
} catch (error) {
  console.error(error);
}
await end();
