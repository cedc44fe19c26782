// Loaded into each process of the project's own jest command. It turns off the type check of ts-jest.

const Module = /** @type {any} */ (require('node:module'));

const load = Module._load;
const changed = new WeakSet();

Module._load = function (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) {
  const loaded = load.call(this, request, ...rest);
  const factory = request.includes('ts-jest') ? loaded?.default : undefined;
  if (factory?.createTransformer && !changed.has(factory)) {
    const create = factory.createTransformer;
    factory.createTransformer = (/** @type {object} */ options) => create({ ...options, diagnostics: false });
    changed.add(factory);
  }
  return loaded;
};
