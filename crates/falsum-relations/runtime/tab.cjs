'use strict';
// One browser context with its page, the watchers on it, and waiting for it to come to rest.

const { takePage } = require('./contexts.cjs');

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {import('playwright-core').Request} Request */

const CALLS = ['fetch', 'xhr'];
/** Servers answer so when asked for the page after the last. */
const ENDS = [404, 410, 416];
/** The least time that opening or closing a context gets, however short a step's is. */
const PATIENCE = 60_000;
/** Starts a line on the console that holds marks. */
const MARKS = 'falsum marks ';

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
function within(milliseconds, work, cause = () => new Error('the page does not answer')) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(cause()), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const unseen = () => ({
  /** @type {{ kind: string, text: string }[]} */
  faults: [],
  /** @type {{ text: string, isCall: boolean }[]} */
  requests: [],
  loads: 0,
  documents: 0,
  /** @type {number[]} */
  marks: [],
});

class Tab {
  /** @type {Page | undefined} */
  #page;
  /** @type {Set<Request>} */
  #open = new Set();
  #wake = () => {};
  /** @type {number | undefined} Takes the place of the usual time for a step. */
  #haste;
  seen = unseen();
  url = '';
  /** Of the document that is shown. */
  status = 0;
  /** Whether the server has failed since the last page was asked for. */
  hasFailed = false;
  /** How many calls for data the app has turned down. */
  denials = 0;
  /** Whether nothing has been done since the page was last seen at rest. */
  isAtRest = false;
  /** @type {string | undefined} What has made this context useless. */
  mishap;

  /**
   * @param {import('./main.cjs').Options} options
   * @param {import('./fence.cjs').Fence} fence
   */
  constructor(options, fence) {
    this.options = options;
    this.fence = fence;
  }

  get page() {
    if (this.mishap || !this.#page) throw new Error(this.mishap ?? 'no page is open');
    return this.#page;
  }

  /** Waiting for a turn at the server is not the app's delay. */
  get timeout() {
    return (this.#haste ?? this.options.timeout) + this.fence.backlog + 10 * this.options.interval;
  }

  takeSeen() {
    const seen = this.seen;
    this.seen = unseen();
    return seen;
  }

  /**
   * @param {import('playwright-core').Browser} browser
   * @param {any} request
   */
  async open(browser, request) {
    [this.url, this.status, this.mishap] = [request.url, 0, undefined];
    this.#haste = request.timeout ?? undefined;
    this.#open.clear();
    this.fence.origins.add(new URL(request.url).origin);
    const opening = takePage(browser, request, this.options, [...this.fence.origins]);
    this.#page = await within(PATIENCE, opening, () => new HarnessError('the browser does not answer'));
    this.#page.setDefaultTimeout(this.timeout);
    this.#watch(this.#page);
    if (request.onlyReads) await this.#holdBack(this.#page);
    // The console reaches Falsum from a page that is about to leave, and whatever its content policy.
    const report = `((log) => (marks) => log(${JSON.stringify(MARKS)} + marks))(console.debug.bind(console))`;
    if (request.script) await this.#page.addInitScript(`(${request.script})(${report})`);
  }

  /**
   * Lets nothing leave the page that could change the app.
   * @param {Page} page
   */
  async #holdBack(page) {
    await page.route('**', (route) =>
      /^(GET|HEAD)$/.test(route.request().method()) ? route.fallback() : route.abort(),
    );
    await page.routeWebSocket(/./, (socket) => {
      socket.connectToServer();
      socket.onMessage(() => this.seen.requests.push({ text: `SEND ${this.relative(socket.url())}`, isCall: true }));
    });
  }

  /** @param {Page} page */
  #watch(page) {
    const fault = (/** @type {string} */ kind, /** @type {string} */ text) => {
      this.hasFailed ||= kind === 'server';
      this.seen.faults.push({ kind, text });
    };
    const spoil = (/** @type {string} */ mishap) => {
      if (page === this.#page) this.mishap ??= mishap;
      this.#wake();
    };
    const isMain = (/** @type {Request} */ request) => request.isNavigationRequest() && !request.frame().parentFrame();
    const name = (/** @type {Request} */ request) => `${request.method()} ${this.relative(request.url())}`;
    const isOwn = (/** @type {string} */ url) =>
      this.fence.holds(url) && !this.options.background.some((part) => url.includes(part));
    const end = (/** @type {Request} */ request) => this.#open.delete(request) && this.#wake();
    page.on('request', (request) => {
      const [url, type] = [request.url(), request.resourceType()];
      if (isMain(request) && !this.fence.holds(url)) spoil(this.outside(url));
      if (isMain(request) && !request.redirectedFrom()) {
        this.seen.documents++;
        this.hasFailed = false;
        this.#open.clear();
      }
      if (!isOwn(url)) return;
      const isCall = CALLS.includes(type);
      if (isCall || type === 'document')
        this.seen.requests.push({ text: `${name(request)} ${request.postData() ?? ''}`, isCall });
      // The page itself tells of its requests for data.
      if (isMain(request) || type === 'script') this.#open.add(request);
    });
    page.on('response', (response) => {
      const [request, status] = [response.request(), response.status()];
      if (isMain(request) && status !== 204) this.status = status;
      if (status >= 500 && this.fence.holds(request.url())) fault('server', `status ${status} for ${name(request)}`);
      if (!isOwn(request.url()) || !CALLS.includes(request.resourceType())) return;
      if (status === 429) spoil(`the app limits its rate: status 429 for ${name(request)}`);
      if (status >= 400 && !ENDS.includes(status)) this.denials++;
    });
    page.on('requestfinished', end);
    page.on('requestfailed', (request) => {
      const cause = request.failure()?.errorText ?? '';
      const isLost = /CONNECTION|EMPTY_RESPONSE|INCOMPLETE|CONTENT_LENGTH|TIMED_OUT/.test(cause);
      if (isLost && this.fence.holds(request.url())) fault('server', `${cause} for ${name(request)}`);
      end(request);
    });
    page.on('framenavigated', (frame) => void (frame.parentFrame() || this.seen.loads++));
    page.on('console', (message) => {
      if (message.type() === 'debug' && message.text().startsWith(MARKS))
        this.seen.marks.push(...message.text().slice(MARKS.length).split(',').map(Number).filter(Number.isInteger));
      // The browser's own words on a refused request are no error of the page's.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        fault('console', message.text());
    });
    page.on('pageerror', (error) => fault('console', error.message));
    page.on('dialog', (dialog) => {
      if (dialog.type() !== 'beforeunload') fault('dialog', dialog.message());
      return dialog.accept();
    });
    page.on('crash', () => spoil('the page has crashed'));
    page.on('close', () => spoil('the browser has closed or crashed'));
  }

  /** @param {string} url */
  outside(url) {
    const place = URL.canParse(url) && url.startsWith('http') ? new URL(url).origin : url.split(':')[0] + ':';
    return `${place} is outside the app; if it belongs to it, add it to \`origins\` in [web]`;
  }

  /**
   * Instances of the app differ by their ports.
   * @param {string} url
   */
  relative(url) {
    const { origin } = new URL(this.url);
    return url.startsWith(`${origin}/`) ? url.slice(origin.length) : url;
  }

  /** Waits until the page has no request, short timer or frame to wait for. */
  async rest() {
    if (this.isAtRest) return;
    let isWanted = true;
    const settle = async () => {
      while (isWanted && !this.isAtRest) {
        while (this.#open.size > 0 && !this.mishap) await new Promise((wake) => (this.#wake = () => wake(null)));
        const { documents } = this.seen;
        const rested = await this.page
          .evaluate(() => /** @type {any} */ (globalThis).__falsumPage?.rest())
          .then(
            () => true,
            (error) => (/destroyed|navigat/.test(error.message) ? false : Promise.reject(error)),
          );
        this.isAtRest = rested && this.#open.size === 0 && this.seen.documents === documents;
      }
    };
    const cause = () =>
      new HarnessError(
        'the page does not come to rest; if it polls or streams, name that URL under `background` in [web]',
      );
    await within(this.timeout + 3 * this.options.debounce, settle(), cause).finally(() => (isWanted = false));
    if (this.mishap) throw new Error(this.mishap);
  }

  /** @param {number} milliseconds */
  async advance(milliseconds) {
    const { clock } = this.page.context();
    // One jump is held to 31 bits.
    for (let left = milliseconds; left > 0; left -= 2 ** 30)
      await within(this.timeout, clock.fastForward(Math.min(left, 2 ** 30)));
    this.isAtRest = false;
    await this.rest();
  }

  /**
   * Gives the cookies, which no report may show.
   * @param {{ trace?: string, mayLinger?: boolean }} request
   */
  async close({ trace, mayLinger }) {
    const context = this.#page?.context();
    this.#page = undefined;
    try {
      if (trace && context) await within(PATIENCE, context.tracing.stop({ path: trace }));
      return { cookies: context && (await within(PATIENCE, context.cookies()).catch(() => [])) };
    } finally {
      const closed = context?.close();
      if (closed && !mayLinger) await within(PATIENCE, closed);
    }
  }
}

module.exports = { HarnessError, Tab, within };
