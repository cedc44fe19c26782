'use strict';
// Finds the controls that change a page's list, such as facets, sorting and search. This runs inside the page, and is
// sent there as text, so it can use nothing outside its own function.
/* global document, location */

/**
 * @typedef {object} Control
 * @property {'facet' | 'sort' | 'size' | 'search' | 'link'} kind
 * @property {string} label
 * @property {string} group Controls that stand together.
 * @property {object[][]} ways Alternative lists of steps that use it: as a visitor does, or by the URL of its form.
 */

/** @param {string | null} selector The CSS selector of the list's items. */
function findControls(selector) {
  /** A link with such words may change something, even by GET. */
  const UNSAFE =
    /log[-_ ]?(out|off)|sign[-_ ]?out|delete|remove|destroy|unsubscribe|cancel|reset|clear|empty|add[-_ ]?to|toggle|vote|approve|confirm|\b(add|buy|pay|archive|complete|done|(un)?(like|follow|publish)|subscribe|enable|disable|mark|accept|reject|send)\b/i;
  const [SORT, SIZE] = [/sort|order/i, /size|limit|per[-_ ]?page|show|rows/i];
  const all = (/** @type {string} */ css, /** @type {ParentNode} */ scope = document) =>
    /** @type {any[]} */ ([...scope.querySelectorAll(css)]).filter((element) => element.checkVisibility());
  const words = (/** @type {any} */ element) => (element?.innerText ?? '').replace(/\s+/g, ' ').trim();
  const items = selector ? all(selector) : [];
  const isOutsideList = (/** @type {any} */ element) => !(selector && element.closest(selector));
  const isSafe = (/** @type {any} */ field) =>
    isOutsideList(field) && !field.disabled && field.form?.getAttribute('method')?.toLowerCase() !== 'post';
  const inputs = (/** @type {string} */ css) => all(css).filter(isSafe);
  const pathOf = (/** @type {URL} */ url) => url.pathname + url.search;
  /** @type {Element[]} */
  const holders = [];
  const groupOf = (/** @type {Element} */ holder) =>
    String(holders.includes(holder) ? holders.indexOf(holder) : holders.push(holder) - 1);
  const labelOf = (/** @type {any} */ field) => {
    const label = field.labels?.[0]?.cloneNode(true);
    label?.querySelector('select')?.remove();
    return (field.getAttribute('aria-label') ?? label?.textContent ?? '').replace(/\s+/g, ' ').trim();
  };

  /** @param {any} field */
  function locatorOf(field) {
    const [name, role] = [labelOf(field), field.localName === 'select' ? 'combobox' : field.type];
    const isNamed =
      name &&
      ['checkbox', 'radio', 'combobox'].includes(role) &&
      all(field.localName).filter((other) => labelOf(other) === name).length === 1;
    if (isNamed) return { role, name, exact: true };
    const attributes = [
      'name',
      ...(field.matches('[type=checkbox], [type=radio]') ? ['value'] : []),
      'placeholder',
    ].filter((name) => field.hasAttribute(name));
    const css =
      field.localName + attributes.map((name) => `[${name}=${JSON.stringify(field.getAttribute(name))}]`).join('');
    return all(css).length === 1 ? { css } : { css, nth: all(css).indexOf(field) };
  }

  /**
   * Returns the way to use a control by going to the URL that its form would send.
   * @param {[any, string][]} changes Each field with its new value.
   */
  function viaFormUrl(changes) {
    const [[{ form }]] = changes;
    if (!form || changes.some(([field]) => !field.name)) return [];
    const url = new URL(form.getAttribute('action') ?? '', location.href);
    const query = new URLSearchParams(/** @type {any} */ ([...new FormData(form)].filter(([, value]) => value !== '')));
    changes.forEach(([field, value]) => query[field.type === 'checkbox' ? 'append' : 'set'](field.name, value));
    url.search = String(query);
    return url.origin === location.origin ? [[{ goto: pathOf(url).replace('%24%7Bquery%7D', () => '${query}') }]] : [];
  }

  /** @type {Control[]} */
  const controls = [];
  for (const box of inputs('input[type=checkbox]:not(:checked), input[type=radio]:not(:checked)')) {
    const label = labelOf(box) || words(box.parentElement);
    const group = groupOf(
      box.closest('fieldset, [role=group], ul, dl, details') ??
        box.closest('label')?.parentElement ??
        box.parentElement,
    );
    controls.push({
      kind: 'facet',
      label,
      group,
      ways: [[{ check: locatorOf(box) }], ...viaFormUrl([[box, box.value]])],
    });
  }
  const headings = all('th', items[0]?.closest('table') ?? document.createElement('p')).map((cell) =>
    words(cell)
      .replace(/\s*\W$/u, '')
      .toLowerCase(),
  );
  for (const select of inputs('select:not([multiple])')) {
    const options = [...select.options].filter((option) => option.value && !option.selected && !option.disabled);
    const about = `${select.name} ${select.id} ${labelOf(select)}`;
    const columns = options.filter((option) => headings.includes(option.label.toLowerCase()));
    const value =
      select.form &&
      inputs('input[type=text], input:not([type])').find(
        (field) => field.form === select.form && !field.value && select.compareDocumentPosition(field) & 4,
      );
    const isNumbers = options.every((option) => /^\d+\b/.test(option.label));
    const kind = SORT.test(about) ? 'sort' : isNumbers && SIZE.test(about) ? 'size' : 'facet';
    if (kind === 'facet' && value && columns.length > 1 && !select.value) {
      // A filter that is put together from a column and a value gets the values of a row.
      for (const option of columns) {
        const text = words(items.at(-1).cells?.[headings.indexOf(option.label.toLowerCase())]);
        if (text)
          controls.push({
            kind,
            label: `${option.label} ${text}`,
            group: option.label,
            ways: viaFormUrl([
              [select, option.value],
              [value, text],
            ]),
          });
      }
    } else if (!value || kind !== 'facet') {
      for (const { label, value } of options.slice(0, 8))
        controls.push({
          kind,
          label,
          group: groupOf(select),
          ways: [[{ select: { ...locatorOf(select), value: label } }], ...viaFormUrl([[select, value]])],
        });
    }
  }
  for (const field of inputs('input[type=search], input[type=text], input:not([type])')) {
    if (
      !/search|^(q|query|keywords?|term) /i.test(`${field.name} ${field.type} ${field.placeholder} ${labelOf(field)}`)
    )
      continue;
    const typed = [
      { fill: { ...locatorOf(field), value: '${query}' } },
      { press: { ...locatorOf(field), key: 'Enter' } },
    ];
    controls.push({
      kind: 'search',
      label: 'search',
      group: 'search',
      ways: [...viaFormUrl([[field, '${query}']]), typed],
    });
  }

  const links = [];
  for (const link of all(
    'a[href]:not([download], [data-method], [data-turbo-method], [hx-post], [rel~=next], [rel~=prev])',
  )) {
    const [url, label] = [URL.canParse(link.href) ? new URL(link.href) : new URL('about:blank'), words(link)];
    const isFile = /\.(?!html?$|php$|aspx?$)[a-z]\w{1,4}$/i.test(url.pathname);
    if (
      url.origin !== location.origin ||
      isFile ||
      UNSAFE.test(`${pathOf(url)} ${label}`) ||
      pathOf(url) === pathOf(new URL(location.href))
    )
      continue;
    const group = groupOf(link.closest('ul, ol, dl, nav, tr, p') ?? link.parentElement);
    links.push({ path: pathOf(url), group, isInItem: !isOutsideList(link) });
    const changed = [...url.searchParams]
      .filter(([name, value]) => !new URLSearchParams(location.search).getAll(name).includes(value))
      .map(([name]) => name);
    const isPager = changed.some((name) => /^_?(page|p|next|offset|cursor|start)$/i.test(name));
    const kind = changed.some((name) => SORT.test(name))
      ? 'sort'
      : changed.some((name) => /^_?(size|limit|per[-_]?page|page[-_]?size)$/i.test(name))
        ? 'size'
        : 'link';
    const isInPageFrame = link.closest('header, footer, [aria-label*=readcrumb]');
    if (label && isOutsideList(link) && !isPager && !isInPageFrame)
      controls.push({ kind, label, group, ways: [[{ goto: pathOf(url) }]] });
  }
  const title = (/** @type {any} */ item) => all('h2, h3, h4, a', item).map(words).find(Boolean) ?? words(item);
  return { controls: controls.filter(({ label, ways }) => label && ways.length > 0), links, titles: items.map(title) };
}

module.exports = { findControls };
