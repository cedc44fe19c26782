'use strict';
// Handing what the compilers of TON have made from the process that builds to the one that tests, and noting what is read.

const childProcess = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const { join, relative, resolve } = require('node:path');

const { isDependency } = require('./control.cjs');
const { watch } = require('./outward.cjs');

const mirror = process.env.FALSUM_MIRROR ?? '';
const folder = join(mirror, 'node_modules', '.cache', 'falsum');
const { readFileSync } = fs;

/** @typedef {{ filename: string, content?: string, contents?: string }} Source */
const COMPILERS = [
  { name: '@ton-community/func-js', compile: 'compileFunc', version: 'compilerVersion' },
  { name: '@ton/tolk-js', compile: 'runTolkCompiler', version: 'getTolkCompilerVersion' },
];
/** @type {WeakSet<object>} */
const wrapped = new WeakSet();

const unseen = () => ({
  /** @type {Set<string>} */
  files: new Set(),
  hasCompiled: false,
  /** @type {string | undefined} */
  refusal: undefined,
});
let seen = unseen();

/** @param {unknown} path */
function note(path) {
  const inside = typeof path === 'string' ? relative(mirror, resolve(path)) : '..';
  if (!inside.startsWith('..') && !isDependency(`/${inside}`)) seen.files.add(inside);
}

for (const owner of [fs, fs.promises]) {
  for (const name of ['readFile', 'readFileSync']) watch(owner, name, (_, [path]) => note(path));
}
for (const owner of [childProcess, childProcess.ChildProcess.prototype]) {
  for (const name of ['execFileSync', 'execSync', 'spawn', 'spawnSync'])
    watch(owner, name, () => (seen.hasCompiled = true));
}

/** Gives what was read and compiled since the last call. */
function take() {
  const taken = { ...seen, files: [...seen.files] };
  seen = unseen();
  return taken;
}

/** @param {string | Uint8Array} content */
function digest(content) {
  return createHash('sha1').update(content).digest('hex');
}

/**
 * An earlier result counts only if each source still reads the same.
 * @param {string} file
 * @param {any} config
 */
function recall(file, config) {
  try {
    const result = JSON.parse(readFileSync(file, 'utf8'));
    const read = config.fsReadCallback ?? config.sources;
    /** @type {Source[]} */
    const sources = result.snapshot ?? result.sourcesSnapshot;
    return sources.every((source) => read(source.filename) === (source.content ?? source.contents)) && result;
  } catch {
    return false;
  }
}

/**
 * @param {(path: string) => any} load Gives the exports of a module.
 * @param {boolean} stores Whether this is the process that builds.
 */
function remember(load, stores) {
  const project = createRequire(join(mirror, 'package.json'));
  const blueprint = createRequire(project.resolve('@ton/blueprint'));
  for (const { name, compile, version } of COMPILERS) {
    if (!blueprint.resolve.paths(name)?.some((packages) => fs.existsSync(join(packages, name)))) continue;
    const exported = load(blueprint.resolve(name));
    if (wrapped.has(exported)) continue;
    wrapped.add(exported);
    const [compiler, ask] = [exported[compile], exported[version]];
    /** @type {unknown} */
    let known;
    exported[version] = () => (known ??= ask());
    exported[compile] = async (/** @type {any} */ config) => {
      const file = join(folder, `${digest(name + JSON.stringify(config))}.json`);
      const earlier = !stores && recall(file, config);
      if (earlier) return earlier;
      seen.hasCompiled = true;
      const result = await compiler(config);
      if (result.status === 'error') seen.refusal ??= result.message;
      else if (stores)
        await fs.promises
          .mkdir(folder, { recursive: true })
          .then(() => fs.promises.writeFile(file, JSON.stringify(result)));
      return result;
    };
  }
}

module.exports = { digest, note, remember, take };
