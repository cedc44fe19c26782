'use strict';
// A tab is one browser context with its page. It records the page's requests and faults, and waits until it is idle.

const { takePage } = require('./contexts.cjs');

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {import('playwright-core').Request} Request */

const SCRIPT_REQUEST_TYPES = ['fetch', 'xhr'];
/** Servers answer so when asked for the page after the last. */
const END_OF_LIST_STATUSES = [404, 410, 416];
/** The time limit for opening or closing a context, however short that of a step is. */
const CONTEXT_TIMEOUT = 60_000;
/** Starts a line on the console that holds the ids of the probes that have run. */
const HITS_PREFIX = 'falsum hits ';

/** A fault of the browser or the settings, and not of a page. */
class HarnessError extends Error {}

/**
 * Playwright has no limit on some calls, and a page that loops never answers them.
 * @template T
 * @param {number} milliseconds
 * @param {Promise<T>} work
 * @param {() => Error} cause
 * @returns {Promise<T>}
 */
function withTimeout(milliseconds, work, cause = () => new Error('the page does not answer')) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(cause()), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const emptyActivity = () => ({
  /** @type {{ kind: string, text: string }[]} */
  faults: [],
  /** @type {{ text: string, isFromScript: boolean }[]} */
  requests: [],
  loads: 0,
  documents: 0,
  /** @type {number[]} */
  hits: [],
});

class Tab {
  /** @type {Page | undefined} */
  #page;
  /** @type {Set<Request>} */
  #open = new Set();
  #wake = () => {};
  /** @type {number | undefined} Takes the place of the usual time for a step. */
  #shortTimeout;
  activity = emptyActivity();
  url = '';
  /** The HTTP status of the document that is shown. */
  status = 0;
  /** Whether the server has failed since the last page was asked for. */
  hasFailed = false;
  /** How many calls for data the app has turned down. */
  deniedRequests = 0;
  /** Whether nothing has been done since the page was last idle. */
  isIdle = false;
  /** @type {string | undefined} The error that has made this context unusable. */
  fatalError;

  /**
   * @param {import('./main.cjs').Options} options
   * @param {import('./network-policy.cjs').NetworkPolicy} policy
   */
  constructor(options, policy) {
    this.options = options;
    this.policy = policy;
  }

  get page() {
    if (this.fatalError || !this.#page) throw new Error(this.fatalError ?? 'no page is open');
    return this.#page;
  }

  /** The time limit of a step. Time that is spent waiting for the rate limit does not count against the app. */
  get timeout() {
    return (this.#shortTimeout ?? this.options.timeout) + this.policy.backlog + 10 * this.options.interval;
  }

  takeActivity() {
    const activity = this.activity;
    this.activity = emptyActivity();
    return activity;
  }

  /**
   * @param {import('playwright-core').Browser} browser
   * @param {any} request
   */
  async open(browser, request) {
    [this.url, this.status, this.fatalError] = [request.url, 0, undefined];
    this.#shortTimeout = request.timeout ?? undefined;
    this.#open.clear();
    this.policy.origins.add(new URL(request.url).origin);
    const opening = takePage(browser, request, this.options, [...this.policy.origins]);
    this.#page = await withTimeout(CONTEXT_TIMEOUT, opening, () => new HarnessError('the browser does not answer'));
    this.#page.setDefaultTimeout(this.timeout);
    this.#watch(this.#page);
    if (request.onlyReads) await this.#blockWrites(this.#page);
    // Hits go through the console, which works in a page that is about to unload, and under any content policy.
    const report = `((log) => (hits) => log(${JSON.stringify(HITS_PREFIX)} + hits))(console.debug.bind(console))`;
    if (request.script) await this.#page.addInitScript(`(${request.script})(${report})`);
  }

  /**
   * Lets nothing leave the page that could change the app.
   * @param {Page} page
   */
  async #blockWrites(page) {
    await page.route('**', (route) =>
      /^(GET|HEAD)$/.test(route.request().method()) ? route.fallback() : route.abort(),
    );
    await page.routeWebSocket(/./, (socket) => {
      socket.connectToServer();
      socket.onMessage(() =>
        this.activity.requests.push({ text: `SEND ${this.relative(socket.url())}`, isFromScript: true }),
      );
    });
  }

  /** @param {Page} page */
  #watch(page) {
    const fault = (/** @type {string} */ kind, /** @type {string} */ text) => {
      this.hasFailed ||= kind === 'server';
      this.activity.faults.push({ kind, text });
    };
    const fail = (/** @type {string} */ fatalError) => {
      if (page === this.#page) this.fatalError ??= fatalError;
      this.#wake();
    };
    const isMain = (/** @type {Request} */ request) => request.isNavigationRequest() && !request.frame().parentFrame();
    const name = (/** @type {Request} */ request) => `${request.method()} ${this.relative(request.url())}`;
    const isOwn = (/** @type {string} */ url) =>
      this.policy.allows(url) && !this.options.background.some((part) => url.includes(part));
    const end = (/** @type {Request} */ request) => this.#open.delete(request) && this.#wake();
    page.on('request', (request) => {
      const [url, type] = [request.url(), request.resourceType()];
      if (isMain(request) && !this.policy.allows(url)) fail(this.outsideMessage(url));
      if (isMain(request) && !request.redirectedFrom()) {
        this.activity.documents++;
        this.hasFailed = false;
        this.#open.clear();
      }
      if (!isOwn(url)) return;
      const isFromScript = SCRIPT_REQUEST_TYPES.includes(type);
      if (isFromScript || type === 'document')
        this.activity.requests.push({ text: `${name(request)} ${request.postData() ?? ''}`, isFromScript });
      // Requests from scripts are not tracked here, because `watchActivity` counts them in the page.
      if (isMain(request) || type === 'script') this.#open.add(request);
    });
    page.on('response', (response) => {
      const [request, status] = [response.request(), response.status()];
      if (isMain(request) && status !== 204) this.status = status;
      if (status >= 500 && this.policy.allows(request.url())) fault('server', `status ${status} for ${name(request)}`);
      if (!isOwn(request.url()) || !SCRIPT_REQUEST_TYPES.includes(request.resourceType())) return;
      if (status === 429) fail(`the app limits its rate: status 429 for ${name(request)}`);
      if (status >= 400 && !END_OF_LIST_STATUSES.includes(status)) this.deniedRequests++;
    });
    page.on('requestfinished', end);
    page.on('requestfailed', (request) => {
      const cause = request.failure()?.errorText ?? '';
      const isLost = /CONNECTION|EMPTY_RESPONSE|INCOMPLETE|CONTENT_LENGTH|TIMED_OUT/.test(cause);
      if (isLost && this.policy.allows(request.url())) fault('server', `${cause} for ${name(request)}`);
      end(request);
    });
    page.on('framenavigated', (frame) => void (frame.parentFrame() || this.activity.loads++));
    page.on('console', (message) => {
      if (message.type() === 'debug' && message.text().startsWith(HITS_PREFIX))
        this.activity.hits.push(
          ...message.text().slice(HITS_PREFIX.length).split(',').map(Number).filter(Number.isInteger),
        );
      // The browser logs each failed request itself, which is not an error of the page.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        fault('console', message.text());
    });
    page.on('pageerror', (error) => fault('console', error.message));
    page.on('dialog', (dialog) => {
      if (dialog.type() !== 'beforeunload') fault('dialog', dialog.message());
      return dialog.accept();
    });
    page.on('crash', () => fail('the page has crashed'));
    page.on('close', () => fail('the browser has closed or crashed'));
  }

  /** @param {string} url */
  outsideMessage(url) {
    const place = URL.canParse(url) && url.startsWith('http') ? new URL(url).origin : url.split(':')[0] + ':';
    return `${place} is outside the app; if it belongs to it, add it to \`origins\` in [web]`;
  }

  /**
   * Removes the origin from a URL of the app, because instances of the app differ in their ports.
   * @param {string} url
   */
  relative(url) {
    const { origin } = new URL(this.url);
    return url.startsWith(`${origin}/`) ? url.slice(origin.length) : url;
  }

  /** Waits until the page has no request, short timer or frame to wait for. */
  async waitUntilIdle() {
    if (this.isIdle) return;
    let isWanted = true;
    const settle = async () => {
      while (isWanted && !this.isIdle) {
        while (this.#open.size > 0 && !this.fatalError) await new Promise((wake) => (this.#wake = () => wake(null)));
        const { documents } = this.activity;
        const wasIdle = await this.page
          .evaluate(() => /** @type {any} */ (globalThis).__falsumPage?.waitUntilIdle())
          .then(
            () => true,
            (error) => (/destroyed|navigat/.test(error.message) ? false : Promise.reject(error)),
          );
        this.isIdle = wasIdle && this.#open.size === 0 && this.activity.documents === documents;
      }
    };
    const cause = () =>
      new HarnessError(
        'the page does not come to rest; if it polls or streams, name that URL under `background` in [web]',
      );
    await withTimeout(this.timeout + 3 * this.options.debounce, settle(), cause).finally(() => (isWanted = false));
    if (this.fatalError) throw new Error(this.fatalError);
  }

  /** @param {number} milliseconds */
  async advance(milliseconds) {
    const { clock } = this.page.context();
    // Playwright limits one jump to 31 bits.
    for (let left = milliseconds; left > 0; left -= 2 ** 30)
      await withTimeout(this.timeout, clock.fastForward(Math.min(left, 2 ** 30)));
    this.isIdle = false;
    await this.waitUntilIdle();
  }

  /**
   * Closes the context, and returns its cookies so that reports can hide them.
   * @param {{ trace?: string, mayLinger?: boolean }} request
   */
  async close({ trace, mayLinger }) {
    const context = this.#page?.context();
    this.#page = undefined;
    try {
      if (trace && context) await withTimeout(CONTEXT_TIMEOUT, context.tracing.stop({ path: trace }));
      return { cookies: context && (await withTimeout(CONTEXT_TIMEOUT, context.cookies()).catch(() => [])) };
    } finally {
      const closed = context?.close();
      if (closed && !mayLinger) await withTimeout(CONTEXT_TIMEOUT, closed);
    }
  }
}

module.exports = { HarnessError, Tab, withTimeout };
