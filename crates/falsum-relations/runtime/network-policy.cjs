'use strict';
// Keeps pages within the configured origins, and limits the rate of their requests. It intercepts requests in the whole
// browser, because Playwright's routes do not see redirects.

const { setTimeout: sleep } = require('node:timers/promises');

const THROTTLED_TYPES = ['Document', 'XHR', 'Fetch'];

class NetworkPolicy {
  #due = 0;

  /** @param {import('./main.cjs').Options} options */
  constructor(options) {
    this.options = options;
    this.origins = new Set(options.origins.map((url) => new URL(url).origin));
  }

  /** @param {string} url */
  allows(url) {
    return URL.canParse(url) && this.origins.has(new URL(url).origin);
  }

  /** Waits until the next request may go out. */
  async throttle() {
    const now = performance.now();
    const due = Math.max(now, this.#due);
    this.#due = due + this.options.interval;
    if (due > now) await sleep(due - now);
  }

  /** How long the requests that wait for the rate limit will take. */
  get backlog() {
    return Math.max(0, this.#due - performance.now());
  }

  /** @param {import('playwright-core').Browser} browser */
  async install(browser) {
    const { thirdParty, har, interval } = this.options;
    const blocks = thirdParty === 'block' && !har;
    const session = await browser.newBrowserCDPSession();
    const isPage = (/** @type {string} */ targetId) =>
      session.send('Target.getTargetInfo', { targetId }).then(
        ({ targetInfo }) => targetInfo.type === 'page',
        () => false,
      );
    session.on('Fetch.requestPaused', async ({ requestId, request: { url }, resourceType, frameId }) => {
      const isOwn = this.allows(url);
      const leaves = !isOwn && resourceType === 'Document' && (await isPage(frameId));
      if (isOwn && THROTTLED_TYPES.includes(resourceType)) await this.throttle();
      if (leaves || (blocks && !isOwn))
        await session.send('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' });
      else await session.send('Fetch.continueRequest', { requestId });
    });
    await session.send('Fetch.enable', { patterns: [blocks || interval ? {} : { resourceType: 'Document' }] });
  }
}

module.exports = { NetworkPolicy };
