'use strict';
// Finds a page's main list, and guesses a projection for it. This runs inside the page, and is sent there as text, so
// it can use nothing outside its own function.
/* global CSS, document */

/** @returns {{ items: object, key?: object, next?: object, more?: object, selector: string, isPaged: boolean } | null} */
function findList() {
  const PAGE_FRAME =
    'nav, header, footer, aside, fieldset, select, thead, [role=navigation], [role=menu], [role=tablist]';
  const NOT_ITEMS = 'label, option, span, td, th, input, button, br, script, style, svg, svg *, h1, h2, h3, h4';
  /** Layout classes and generated classes do not say what an element is. */
  const LAYOUT_CLASS =
    /\d|[:[/]|^(col|row|flex|grid|active|selected|odd|even|first|last)$|^(col|[mp][trblxy]?|[wh]|d|text|bg|css|sc)-/;
  const all = (/** @type {string} */ selector, /** @type {ParentNode} */ scope = document) =>
    /** @type {HTMLElement[]} */ ([...scope.querySelectorAll(selector)]).filter((element) => element.checkVisibility());
  const words = (/** @type {HTMLElement} */ element) => (element.innerText ?? '').replace(/\s+/g, ' ').trim();
  const classes = (/** @type {Element} */ element) => [...element.classList].filter((name) => !LAYOUT_CLASS.test(name));
  const areDistinct = (/** @type {unknown[]} */ keys) => keys.every(Boolean) && new Set(keys).size === keys.length;

  /** @param {HTMLElement[]} items */
  function score(items) {
    const texts = items.map(words);
    const isMenu = items.every(
      (item, index) => all('a', item).map(words).join('') === texts[index] && !item.dataset.testid,
    );
    const isControls = items.some((item) => item.querySelector('select, input[type=text]') && texts.length < 5);
    if (items.length < 3 || !texts.every(Boolean) || isControls) return 0;
    return texts.reduce((sum, text) => sum + Math.min(text.length, 40), 0) * (isMenu ? 0.2 : 1);
  }

  /** @param {HTMLElement[]} items */
  function selectorOf(items) {
    const names = (/** @type {Element} */ element) => [
      ...classes(element).map((name) => `${element.localName}.${CSS.escape(name)}`),
      ...(element.id && element !== items[0] && !/\d/.test(element.id) ? [`#${CSS.escape(element.id)}`] : []),
      element.localName,
    ];
    const fits = (/** @type {string} */ selector) =>
      all(selector).every((found) => items.includes(found)) && items.every((item) => item.matches(selector));
    let [selectors, outer] = [names(items[0]), items[0].parentElement];
    for (let depth = 0; depth < 5 && outer; depth++, outer = outer.parentElement) {
      // A bare tag would match something else on another page.
      const found = selectors.find((selector) => (/[.#]/.test(selector) || depth > 1) && fits(selector));
      if (found) return found;
      selectors = names(outer)
        .flatMap((name) => selectors.map((inner) => `${name} > ${inner}`))
        .slice(0, 40);
    }
    return selectors.find(fits);
  }

  /** @param {HTMLElement[]} items */
  function keyOf(items) {
    const links = items.map(
      (item) => /** @type {HTMLAnchorElement | null} */ (item.closest('a[href]') ?? item.querySelector('a[href]')),
    );
    const key = { ...(links[0] === items[0] ? {} : { css: 'a[href]' }), attribute: 'href' };
    // Prefer the path alone, since a query may only say where the visitor came from.
    if (areDistinct(links.map((link) => link?.pathname))) return { ...key, pattern: '^[^?#]*' };
    if (areDistinct(links.map((link) => link?.href))) return key;
    const css = ['h2, h3, h4', 'th, td'].find((css) => areDistinct(items.map((item) => all(css, item).map(words)[0])));
    return css ? { css } : undefined;
  }

  /** @param {RegExp} name */
  function control(name) {
    const label = (/** @type {HTMLElement} */ element) => element.getAttribute('aria-label') ?? words(element);
    const found = all('a[href], button').find((element) => name.test(label(element)));
    return found && { role: found.localName === 'a' ? 'link' : 'button', name: label(found), exact: true };
  }

  const groups = all('body, body *').flatMap((parent) => {
    const children = all(':scope > *', parent).filter(
      (child) => !child.matches(NOT_ITEMS) && !child.closest(PAGE_FRAME),
    );
    const kind = (/** @type {HTMLElement} */ child) =>
      `${child.localName} ${child.dataset.testid ?? classes(child)[0]}`;
    return [...new Set(children.map(kind))].map((name) => children.filter((child) => kind(child) === name));
  });
  let [items] = groups
    .map((group) => ({ group, score: score(group) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ group }) => group);
  if (!items) return null;
  // A grid cell that only wraps the real item is skipped.
  const isWrapper = (/** @type {HTMLElement} */ item) =>
    !item.dataset.testid &&
    classes(item).length === 0 &&
    item.children.length === 1 &&
    item.matches(':has(> :is(article, div))');
  while (items.every(isWrapper)) items = items.map((item) => /** @type {HTMLElement} */ (item.firstElementChild));
  const testId = items[0].dataset.testid;
  const hasOneId = testId && items.every((item) => item.dataset.testid === testId);
  const selector = hasOneId ? `[data-testid=${JSON.stringify(testId)}]` : selectorOf(items);
  if (!selector) return null;
  const next =
    all('a[rel~=next]').length > 0
      ? { css: 'a[rel~=next]' }
      : control(/^(go to )?(next|older)( page| results| posts)?\W*$|^[›»→>]$/i);
  const more = next ? undefined : control(/^(load|show|view|see) more\b\D*$/i);
  // A list that fits one page today may not tomorrow.
  const pager = more ? { more } : { next: next ?? { css: 'a[rel~=next]' } };
  return {
    items: hasOneId ? { testId } : { css: selector },
    key: keyOf(items),
    ...pager,
    selector,
    isPaged: Boolean(next ?? more),
  };
}

module.exports = { findList };
