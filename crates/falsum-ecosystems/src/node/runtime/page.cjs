'use strict';
// Putting the document of jsdom or happy-dom back as it was.

/**
 * Gives the function that does so. The head and the body stay the same objects, since a dependency that stays loaded
 * may hold them, as Testing Library's `screen` does.
 * @param {any} global
 */
function savePage(global) {
  const [{ documentElement: root, head, body }, address] = [global.document, global.location?.href ?? ''];
  const saved = [head, body].filter(Boolean).map((element) => ({ element, markup: element.innerHTML }));
  const attributes = [root, ...saved.map(({ element }) => element)].map((element) => ({
    element,
    pairs: element.getAttributeNames().map((/** @type {string} */ name) => [name, element.getAttribute(name)]),
  }));
  return () => {
    if (global.document.documentElement !== root) global.document.documentElement?.remove();
    if (!root.isConnected) global.document.append(root);
    for (const { element, markup } of saved) element.innerHTML = markup;
    root.replaceChildren(...saved.map(({ element }) => element));
    for (const { element, pairs } of attributes) {
      for (const name of element.getAttributeNames()) element.removeAttribute(name);
      for (const [name, value] of pairs) element.setAttribute(name, value);
    }
    if (address && global.location.href !== address) global.history.replaceState(null, '', address);
    if (address.startsWith('http')) [global.localStorage, global.sessionStorage].forEach((each) => each?.clear?.());
  };
}

/**
 * The objects of a page that outlive a run, and that can hold listeners and marks.
 * @param {any} global
 * @returns {any[]}
 */
function lastingNodes({ document }) {
  return [document, document?.documentElement, document?.head, document?.body].filter(Boolean);
}

module.exports = { lastingNodes, savePage };
