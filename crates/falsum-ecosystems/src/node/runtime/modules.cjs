'use strict';
// Loading the project's modules again in a process whose dependencies stay loaded, with Node's own loaders.

const { existsSync, readFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { compileFunction } = require('node:vm');

const { checkOrigin, isDependency, isWarm } = require('./control.cjs');

/** @type {any} */
const Module = require('node:module');
const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname'];

/** @param {string} folder @returns {boolean} */
function isModulePackage(folder) {
  const manifest = join(folder, 'package.json');
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'));
  return folder !== dirname(folder) && isModulePackage(dirname(folder));
}

class Modules {
  /** What was loaded before the first test stays, as it does for the runner. */
  #lasting = new Set(Object.keys(require.cache));
  /** @type {Map<string, boolean>} */
  #isImported = new Map();
  /** @type {Set<string>} */
  #loaded = new Set();
  #generation = 0;
  #hasHooks = false;
  /** @type {Record<string, string>} */
  #replaced = {};

  constructor() {
    const [load, loaded] = [Module.prototype.load, this.#loaded];
    Module.prototype.load = function (/** @type {string} */ file) {
      if (!isDependency(file)) loaded.add(file);
      return load.call(this, file);
    };
    if (isWarm) cacheCompiled();
  }

  /**
   * Gives tests a stand-in for their framework's module, whether they import it or require it.
   * @param {string} name
   * @param {object} exported
   */
  replace(name, exported) {
    const source = `const all = globalThis.__falsumTest; export default all; export const { ${Object.keys(exported)} } = all;`;
    this.#replaced[name] = `data:text/javascript,${encodeURIComponent(source)}`;
    const load = Module._load;
    Module._load = (/** @type {string} */ id, /** @type {unknown[]} */ ...rest) =>
      id === name ? exported : load(id, ...rest);
    Object.defineProperty(globalThis, '__falsumTest', { value: exported });
  }

  /** Makes the next load of each of the project's modules evaluate it again. */
  forget() {
    this.#generation++;
    for (const file of this.#loaded) {
      checkOrigin(file);
      const siblings = require.cache[file]?.parent?.children;
      siblings?.splice(0, siblings.length);
      if (!this.#lasting.has(file) && !file.endsWith('.node')) delete require.cache[file];
    }
    this.#loaded.clear();
  }

  /**
   * @param {string} file
   * @param {boolean} [isMain]
   * @returns {Promise<unknown>}
   */
  async load(file, isMain = false) {
    if (!this.#isImported.has(file)) {
      const hasNoLoader = /\.[jt]sx$|\.ts$/.test(file) && !Module._extensions[file.slice(file.lastIndexOf('.'))];
      const looksLikeModule = () => /^(import|export) /m.test(readFileSync(file, 'utf8'));
      const isUntyped = hasNoLoader || (file.endsWith('.js') && Object.keys(Module._extensions).length <= 3);
      const isModule = isModulePackage(dirname(file)) || (isUntyped && looksLikeModule());
      this.#isImported.set(file, /\.m[jt]s$/.test(file) || (!/\.c[jt]s$/.test(file) && isModule));
    }
    if (!this.#isImported.get(file)) return Module._load(file, null, isMain);
    if (!this.#hasHooks) Module.register(pathToFileURL(join(__dirname, 'hooks.mjs')), { data: this.#replaced });
    this.#hasHooks = true;
    return import(pathToFileURL(file).href + (isWarm ? `?falsum=${this.#generation}` : ''));
  }
}

/** Transforms and compiles each CommonJS file of the project once. */
function cacheCompiled() {
  /** @type {Map<string, { code: string, rest: unknown[], body?: Function, resolver?: NodeJS.Require }>} */
  const cache = new Map();
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (
    /** @type {string} */ code,
    /** @type {string} */ file,
    /** @type {unknown[]} */ ...rest
  ) {
    const known = cache.get(file);
    // Only Node can give a module `import()`, or strip its types.
    if (known?.code !== code || /\bimport\b/.test(code) || /typescript|module/.test(String(rest[0]))) {
      if (!isDependency(file)) cache.set(file, { code, rest });
      return compile.call(this, code, file, ...rest);
    }
    known.body ??= compileFunction(code, PARAMETERS, { filename: file });
    known.resolver ??= Module.createRequire(file);
    const require = Object.assign((/** @type {string} */ id) => this.require(id), known.resolver, {
      main: process.mainModule,
    });
    return known.body.call(this.exports, this.exports, require, this, file, dirname(file));
  };
  for (const [extension, inner] of Object.entries(Module._extensions)) {
    Module._extensions[extension] = (/** @type {any} */ module, /** @type {string} */ file) => {
      const known = module._compile === Module.prototype._compile ? cache.get(file) : undefined;
      return known ? module._compile(known.code, file, ...known.rest) : inner(module, file);
    };
  }
}

module.exports = { Modules };
