'use strict';
// Turns a locator from a relation's file into a Playwright locator. By default it matches only visible elements.

/** @typedef {import('playwright-core').Locator} Locator */
/** @typedef {import('playwright-core').Page} Page */

const STRATEGIES = ['role', 'label', 'text', 'testId', 'css', 'placeholder', 'alt', 'title'];

/** @param {any} keys */
function isLocator(keys) {
  return STRATEGIES.some((strategy) => keys[strategy] != null);
}

/**
 * @param {Page | Locator} scope
 * @param {any} keys
 * @param {boolean} mayBeHidden
 * @returns {Locator}
 */
function locate(scope, keys, mayBeHidden = false) {
  const outer = keys.within ? locate(scope, keys.within) : scope;
  const exact = keys.exact ?? false;
  /** @type {Record<string, (value: any) => Locator>} */
  const finders = {
    role: (role) => outer.getByRole(role, keys.name == null ? {} : { name: keys.name, exact }),
    label: (label) => outer.getByLabel(label, { exact }),
    text: (text) => outer.getByText(text, { exact }),
    testId: (id) => outer.getByTestId(id),
    css: (css) => outer.locator(css),
    placeholder: (text) => outer.getByPlaceholder(text, { exact }),
    alt: (text) => outer.getByAltText(text, { exact }),
    title: (text) => outer.getByTitle(text, { exact }),
  };
  const strategy = STRATEGIES.find((name) => keys[name] != null) ?? 'css';
  const found = finders[strategy](keys[strategy]).filter({
    hasText: keys.hasText ?? undefined,
    visible: !mayBeHidden || undefined,
  });
  return keys.nth == null ? found : found.nth(keys.nth);
}

/** @param {any} keys */
function describe(keys) {
  const given = [...STRATEGIES, 'name', 'hasText', 'nth'].filter((key) => keys[key] != null);
  return `{ ${given.map((key) => `${key}: ${keys[key]}`).join(', ')} }`;
}

module.exports = { describe, isLocator, locate };
