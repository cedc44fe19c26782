'use strict';
// Stays beside the tests of a Blueprint project, and builds the contracts whose sources have changed.

const fs = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join } = require('node:path');

const { Control } = require('./control.cjs');
const { watch } = require('./outward.cjs');
const memory = require('./ton-memory.cjs');

/** @typedef {{ sources: Map<string, string>, outputs: Map<string, Buffer> }} Build */

/** The outputs that hold a contract's code, or that tests import. */
const TELLING = /\.(boc|compiled\.json|ts)$/;
const project = createRequire(join(process.cwd(), 'package.json'));
/** @type {Map<string, Buffer>} */
let outputs = new Map();
/** @type {Map<string, Build[]>} For each contract, its first build and its last. */
const builds = new Map();

watch(fs.promises, 'writeFile', (_, [path, content]) => outputs.set(String(path), Buffer.from(content)));

// Each compiler is started anew for each build, which need not translate its WebAssembly again.
/** @type {Map<string, Promise<WebAssembly.Module>>} */
const modules = new Map();
WebAssembly.instantiate = new Proxy(WebAssembly.instantiate, {
  async apply(inner, self, [code, imports]) {
    if (code instanceof WebAssembly.Module) return Reflect.apply(inner, self, [code, imports]);
    const key = memory.digest(ArrayBuffer.isView(code) ? /** @type {Uint8Array} */ (code) : new Uint8Array(code));
    if (!modules.has(key)) modules.set(key, WebAssembly.compile(code));
    const module = await modules.get(key);
    return { module, instance: await Reflect.apply(inner, self, [module, imports]) };
  },
});

/** @param {string} path */
function read(path) {
  return fs.existsSync(path) ? fs.readFileSync(path) : Buffer.alloc(0);
}

/**
 * @param {any} blueprint
 * @param {string} name
 * @returns {Promise<Build>}
 */
async function build(blueprint, name) {
  const earlier = builds.get(name) ?? [];
  const known = earlier.find(({ sources }) => [...sources].every(([path, text]) => read(path).toString() === text));
  for (const [path, content] of known?.outputs ?? []) {
    if (read(path).equals(content)) continue;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
  }
  if (known) return known;
  outputs = new Map();
  memory.take();
  await blueprint.buildOne(name);
  const sources = new Map(memory.take().files.map((path) => [path, read(path).toString()]));
  builds.set(name, [...earlier.slice(0, 1), { sources, outputs }]);
  return { sources, outputs };
}

async function serve() {
  const control = new Control();
  project('ts-node/register/transpile-only');
  memory.remember(project, true);
  const blueprint = project('@ton/blueprint/dist/build');
  const { findCompiles, findContracts } = project('@ton/blueprint/dist/utils');
  // Older versions know only the `*.compile.ts` files.
  const names = findContracts ?? (async () => (await findCompiles()).map((/** @type {any} */ file) => file.name));
  for (;;) {
    await control.next();
    const contracts = [];
    for (const name of await names()) {
      try {
        const { sources, outputs } = await build(blueprint, name);
        const telling = [...outputs].filter(([path]) => TELLING.test(path)).map(([, content]) => content);
        const digest = memory.digest(Buffer.concat(telling));
        contracts.push({ name, digest, sources: [...sources.keys()], outputs: [...outputs.keys()] });
      } catch (error) {
        contracts.push({ name, refusal: String(Object(error).message ?? error) });
      }
    }
    // Each start of FunC adds these listeners, which would keep all of its memory.
    ['uncaughtException', 'unhandledRejection'].forEach((event) => process.removeAllListeners(event));
    control.answer({ contracts });
  }
}

serve();
