// Loader hooks that give each run its own instances of the project's ES modules, from one transform.

import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { checkOrigin, isDependency } from './control.cjs';

const GENERATION = /[?&]falsum=(\d+)/;

/** @type {Record<string, string>} */
let replaced = {};
/** @type {Map<string, import('node:module').LoadFnOutput>} */
const loaded = new Map();

/** @param {Record<string, string>} data */
export function initialize(data) {
  replaced = data;
}

/** @type {import('node:module').ResolveHook} */
export async function resolve(specifier, context, next) {
  if (Object.hasOwn(replaced, specifier)) return { url: replaced[specifier], shortCircuit: true };
  const found = await next(specifier, context);
  if (!found.url.startsWith('file:') || isDependency(found.url)) return found;
  checkOrigin(fileURLToPath(found.url));
  const generation = context.parentURL?.match(GENERATION)?.[1];
  if (!generation || GENERATION.test(found.url)) return found;
  const url = new URL(found.url);
  url.search += `${url.search ? '&' : ''}falsum=${generation}`;
  return { ...found, url: url.href };
}

/** @type {import('node:module').LoadHook} */
export async function load(url, context, next) {
  if (!GENERATION.test(url)) return next(url, context);
  // A test may have written the file anew.
  const key = `${url.replace(GENERATION, '')} ${statSync(new URL(url), { throwIfNoEntry: false })?.ctimeMs}`;
  if (!loaded.has(key)) {
    const { source, ...rest } = await next(url, context);
    // Bytes would be moved to the main thread, and lost here.
    const text =
      source && typeof source !== 'string' && rest.format !== 'wasm' ? new TextDecoder().decode(source) : source;
    loaded.set(key, { format: rest.format, source: text, shortCircuit: true });
  }
  return { format: undefined, ...loaded.get(key) };
}
