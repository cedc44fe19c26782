'use strict';
// These two functions run inside the app's pages: one tells when a page is idle, and the other reads a projection. Each
// is sent there as text, so it can use nothing outside itself.
/* global document, location, window */

/**
 * Tracks what a page is waiting for, so that Falsum can wait until it is idle and needs no fixed delay.
 * @param {{ debounce: number, background: string[], origins: string[] }} options
 */
function watchActivity({ debounce, background, origins }) {
  /** @type {any} */
  const page = window;
  const { setTimeout, requestAnimationFrame } = page;
  /** Requests to the app, which are always waited for. */
  let requests = 0;
  /** Timers, frames, streams and third-party requests. They may never end, so the wait for them is limited. */
  const pending = new Set();
  let [chain, isLeaving] = [0, false];

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(inner: Function, self: any, args: any[]) => unknown} apply
   */
  const wrap = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));
  const begin = (/** @type {unknown} */ given) => {
    const url = URL.canParse(String(given), location.href) ? new URL(String(given), location.href) : undefined;
    if (background.some((part) => url?.href.includes(part))) return () => {};
    if (given !== undefined && url && origins.includes(url.origin)) {
      requests++;
      return () => void requests--;
    }
    const token = {};
    pending.add(token);
    return () => void pending.delete(token);
  };
  const awaiting = (/** @type {any} */ promise, /** @type {unknown} */ url) => promise.finally(begin(url));
  wrap(page, 'fetch', (inner, self, args) => awaiting(Reflect.apply(inner, self, args), args[0]?.url ?? args[0]));
  for (const name of ['arrayBuffer', 'blob', 'json', 'text']) {
    wrap(Response.prototype, name, (inner, self, args) =>
      awaiting(Reflect.apply(inner, self, args), self.url || undefined),
    );
  }
  wrap(ReadableStreamDefaultReader.prototype, 'read', (inner, self, args) =>
    awaiting(Reflect.apply(inner, self, args), undefined),
  );
  const urls = new WeakMap();
  wrap(page.XMLHttpRequest.prototype, 'open', (inner, self, args) =>
    Reflect.apply(inner, urls.set(self, args[1]) && self, args),
  );
  wrap(page.XMLHttpRequest.prototype, 'send', (inner, self, args) => {
    Reflect.apply(inner, self, args);
    if (self.readyState !== self.DONE) self.addEventListener('loadend', begin(urls.get(self)), { once: true });
  });

  // A chain of timers is waited for only while its delays add up to no more than `debounce`.
  for (const [set, clears, least] of /** @type {const} */ ([
    ['setTimeout', ['clearTimeout', 'clearInterval'], 4],
    ['requestAnimationFrame', ['cancelAnimationFrame'], 100],
  ])) {
    wrap(page, set, (inner, _, [handler, ...rest]) => {
      if (typeof handler !== 'function') return Reflect.apply(inner, page, [handler, ...rest]);
      const total = chain + Math.max(Number(rest[0]) || 0, least);
      const fire = (/** @type {unknown[]} */ ...args) => {
        pending.delete(set + id);
        chain = total;
        try {
          return Reflect.apply(handler, page, args);
        } finally {
          queueMicrotask(() => (chain = 0));
        }
      };
      const id = Reflect.apply(inner, page, [fire, ...rest]);
      if (total <= debounce) pending.add(set + id);
      return id;
    });
    for (const clear of clears) {
      wrap(page, clear, (inner, _, args) => {
        pending.delete(set + args[0]);
        return Reflect.apply(inner, page, args);
      });
    }
  }

  // A form is sent a moment after `submit`, and Playwright reports that later still, so the page tracks it itself.
  page.navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
    isLeaving = !event.destination.sameDocument && event.downloadRequest === null;
  });
  for (const name of ['navigateerror', 'navigatesuccess'])
    page.navigation?.addEventListener(name, () => (isLeaving = false));

  const isBusy = () => [...document.querySelectorAll('[aria-busy=true]')].some((element) => element.checkVisibility());
  const frame = () => new Promise((done) => requestAnimationFrame(done));
  const falsum = {
    async waitUntilIdle() {
      const deadline = performance.now() + 3 * debounce;
      for (;;) {
        // A background task runs only when no other is due.
        await page.scheduler.postTask(() => {}, { priority: 'background' });
        const mayWait = performance.now() < deadline;
        const hasPending = isLeaving || pending.size > 0 || document.readyState !== 'complete';
        if (requests === 0 && document.readyState !== 'loading' && !isBusy() && !(hasPending && mayWait)) return;
        await new Promise((done) => setTimeout(done, 4));
      }
    },
    /** @param {Element} last */
    async scroll(last) {
      last.scrollIntoView({ block: 'start', behavior: 'instant' });
      // Observers and scroll listeners hear of it with the next frame.
      await frame().then(frame);
    },
  };
  Object.defineProperty(page, '__falsumPage', { value: falsum });
}

/**
 * A Playwright selector engine that reads a projection. `mark` remembers each element that a locator has matched, and
 * `read` returns a detached element whose text is the reading as JSON. As a selector engine it runs in the same script
 * context as Playwright's clicks, so no second context has to be set up for each page.
 */
function readerEngine() {
  const TRACE =
    /Traceback \(most recent call last\)|\n\s*at \S.*[\w/\\]:\d+(:\d+)?\)?\n\s*at |goroutine \d+ \[|SQLSTATE\[|Stack trace:\s+#0/;
  /** @type {Map<string, any[]>} */
  let marks = new Map();
  /** The key under which each item was last read. */
  const known = new WeakMap();
  const marked = (/** @type {string} */ name) => marks.get(name) ?? [];

  /**
   * @param {any} element
   * @param {any} field
   */
  function textOf(element, { attribute, pattern } = {}) {
    if (!element) return undefined;
    let text = attribute
      ? element.getAttribute(attribute)
      : (controlValue(element) ?? element.innerText ?? element.textContent);
    if (text === null) return undefined;
    if (['href', 'src', 'action'].includes(attribute) && URL.canParse(text, document.baseURI)) {
      const { href, origin } = new URL(text, document.baseURI);
      text = origin === location.origin ? href.slice(origin.length) : href;
    }
    text = text.replace(/\s+/g, ' ').trim();
    const match = pattern == null ? [text] : text.match(new RegExp(pattern));
    return match?.[1] ?? match?.[0];
  }

  /** @param {any} control */
  function controlValue(control) {
    if (control.matches('[type=checkbox], [type=radio]')) return control.checked ? 'checked' : 'unchecked';
    if (control.matches('select')) return [...control.selectedOptions].map((option) => option.label).join(', ');
    if (control.matches('[type=password]')) return control.value ? 'filled' : '';
    return control.matches('input, textarea') ? control.value : undefined;
  }

  /** @param {any} form */
  function formState(form) {
    const controls = [...(form?.querySelectorAll('input, select, textarea') ?? [])];
    /** @type {Record<string, string>} */
    const state = {};
    for (const control of controls.filter(
      (each) => each.checkVisibility() && !each.matches('[type=submit], [type=button]'),
    )) {
      const own = control.name || control.labels?.[0]?.innerText.trim() || control.id || control.type;
      let name =
        control.matches('[type=checkbox], [type=radio]') && control.value !== 'on' ? `${own}[${control.value}]` : own;
      while (name in state) name += "'";
      state[name] = controlValue(control);
    }
    return state;
  }

  /** @param {any} control */
  function hasError(control) {
    const ids = control.getAttribute('aria-errormessage')?.split(/\s+/) ?? [];
    const isTold = ids.some(
      (/** @type {string} */ id) =>
        document.getElementById(id)?.checkVisibility() && document.getElementById(id)?.innerText,
    );
    const isHeldBack = control.matches(':user-invalid') && !control.form?.noValidate;
    return isTold || isHeldBack || control.getAttribute('aria-invalid') === 'true';
  }

  /** @param {string | null} stated */
  function numberFormat(stated) {
    let format = new Intl.NumberFormat(navigator.language);
    try {
      format = new Intl.NumberFormat((stated || document.documentElement.lang).replace('_', '-'));
    } catch {
      // The page names no valid language, so the browser's is used.
    }
    const parts = format.formatToParts(1234567.5);
    const part = (/** @type {string} */ type) => parts.find((each) => each.type === type)?.value;
    const digits = [...Array(10).keys()].map((digit) => format.format(digit)).join('');
    return { locale: format.resolvedOptions().locale, decimal: part('decimal'), group: part('group') ?? ',', digits };
  }

  /** @param {any} projection */
  function readAll(projection) {
    const items = marked('items');
    const isItem = new Set(items);
    /** For each item, the text of the first element in it that has this mark. */
    const column = (/** @type {string} */ name, /** @type {any} */ field) => {
      const firsts = new Map();
      for (const element of marked(name)) {
        let item = element;
        while (item && !isItem.has(item)) item = item.parentNode ?? item.host;
        if (!firsts.has(item)) firsts.set(item, element);
      }
      return items.map((item) => textOf(!field || field.isOwn ? item : firsts.get(item), field ?? {}));
    };
    const keys = column('key', projection.key);
    const columns = Object.entries(projection.fields).map(([name, field]) => ({
      name,
      texts: column(`field ${name}`, field),
    }));
    const hasNewItems = items.some((item, index) => known.get(item) !== String(keys[index]));
    items.forEach((item, index) => known.set(item, String(keys[index])));
    const defined = (/** @type {[string, unknown][]} */ entries) =>
      Object.fromEntries(entries.filter(([, text]) => text !== undefined));
    const values = Object.entries(projection.values).map(([name, field]) => [
      name,
      textOf(marked(`value ${name}`)[0], field),
    ]);
    // A number inside the empty state's text, such as a repeated query, is not the count.
    const [count] = marked('count');
    const isCountApart = !marked('empty').some((empty) => empty.contains(count ?? null) || count?.contains(empty));
    const signs = [...marks.keys()]
      .filter((name) => name.startsWith('sign ') || name === 'empty')
      .map((name) => name.replace('sign ', ''));
    return {
      rows: keys.map((key, index) => ({
        key,
        fields: defined(columns.map(({ name, texts }) => [name, texts[index]])),
      })),
      values: { ...formState(marked('form')[0]), ...defined(/** @type {any} */ (values)) },
      ambiguous: Object.keys(projection.values).find((name) => marked(`value ${name}`).length > 1),
      count: isCountApart ? textOf(count, projection.count ?? {}) : undefined,
      signs: marked('control').some(hasError) ? [...signs, 'invalid'] : signs,
      hasMore: [...marked('next'), ...marked('more')]
        .slice(0, 1)
        .some((control) => !control.closest(':disabled, [aria-disabled=true], .disabled')),
      hasNewItems,
      isReady: marks.has('ready'),
      numberFormat: numberFormat(projection.locale),
      trace: document.body?.innerText.match(TRACE)?.[0].trim(),
    };
  }

  return {
    query: () => null,
    /**
     * @param {Element} element
     * @param {string} order
     */
    queryAll(element, order) {
      const [verb, text] = order.split(':');
      if (verb === 'begin') marks = new Map();
      if (verb === 'mark') {
        const name = decodeURIComponent(text);
        marks.set(name, marked(name)).get(name)?.push(element);
      }
      if (verb !== 'read') return [];
      const answer = document.createElement('output');
      answer.textContent = JSON.stringify(readAll(JSON.parse(decodeURIComponent(text.replace(/../g, '%$&')))));
      return [answer];
    },
  };
}

module.exports = { readerEngine, watchActivity };
