'use strict';
// Executes one step of a flow, and waits until the page is idle again.

const { describe, isLocator, locate } = require('./locate.cjs');
const { HarnessError, withTimeout } = require('./tab.cjs');

/** @typedef {import('./tab.cjs').Tab} Tab */
/** @typedef {import('playwright-core').Locator} Locator */

/**
 * The browser treats an error status without a body as a failed navigation, but a relation must still read it.
 * @param {Promise<unknown>} navigation
 */
function load(navigation) {
  return navigation.catch((error) => {
    if (!/HTTP_RESPONSE_CODE_FAILURE|INVALID_AUTH_CREDENTIALS|interrupted by another navigation/.test(error.message))
      throw error;
  });
}

/**
 * @param {Tab} tab
 * @param {any} keys
 */
async function capture(tab, keys) {
  const target = isLocator(keys) ? locate(tab.page, keys, keys.attribute != null) : undefined;
  const inElement = (/** @type {any} */ element) =>
    element.matches('input, select, textarea') ? element.value : element.innerText;
  let text = tab.relative(tab.page.url());
  if (target)
    text = keys.attribute ? ((await target.getAttribute(keys.attribute)) ?? '') : await target.evaluate(inElement);
  const match = keys.pattern == null ? [text] : text.match(new RegExp(keys.pattern));
  const captured = (match?.[1] ?? match?.[0] ?? '').trim();
  if (!captured) throw new Error(`there is nothing to capture in ${JSON.stringify(text)}`);
  return { captured };
}

/** @type {Record<string, (tab: Tab, keys: any, target: () => Locator) => Promise<unknown>>} */
const STEPS = {
  goto(tab, path) {
    const url = new URL(path, tab.url).href;
    if (!tab.policy.allows(url)) throw new HarnessError(tab.outsideMessage(url));
    return load(tab.page.goto(url, { waitUntil: 'commit' }));
  },
  reload: (tab) => load(tab.page.reload({ waitUntil: 'commit' })),
  back: (tab) => load(tab.page.goBack({ waitUntil: 'commit' })),
  click: (_tab, _keys, target) => target().click(),
  doubleClick: (_tab, _keys, target) => target().dblclick(),
  hover: (_tab, _keys, target) => target().hover(),
  check: (_tab, _keys, target) => setChecked(target(), true),
  uncheck: (_tab, _keys, target) => setChecked(target(), false),
  async fill(_tab, { value }, target) {
    const isPassword = await target().evaluate(
      (field) => /** @type {any} */ (field.closest('label')?.control ?? field).type === 'password',
    );
    await target().fill(value);
    return { isPassword };
  },
  select: (_tab, { value }, target) => target().selectOption(value),
  press: (tab, keys, target) => (isLocator(keys) ? target() : tab.page.keyboard).press(keys.key),
  waitFor: (_tab, _keys, target) => target().first().waitFor(),
  waitGone: (_tab, _keys, target) => target().first().waitFor({ state: 'detached' }),
  capture,
};

/**
 * Playwright's own `check` fails if the box only changes, or disappears, once the server has answered.
 * @param {Locator} box
 * @param {boolean} wanted
 */
async function setChecked(box, wanted) {
  if ((await box.isChecked()) !== wanted) await box.click();
}

/**
 * Whether the app has refused, and the step has nothing to act on.
 * @param {Tab} tab
 * @param {Locator} target
 * @param {Record<string, any>} signs
 */
async function isRefused(tab, target, signs) {
  const refusals = Object.values(signs).filter((sign) => sign.refuses);
  const any = refusals.reduce((all, sign) => all.or(locate(tab.page, sign.locator)), target);
  if (tab.status < 400 && !tab.hasFailed) await any.first().waitFor();
  return (await target.count()) === 0 || ((await any.count()) > 1 && (await target.first().isDisabled()));
}

/**
 * Sends all that `work` submits a second time, while the first is under way.
 * @param {Tab} tab
 * @param {() => Promise<unknown>} work
 */
async function sendTwice(tab, work) {
  /** @type {Promise<import('playwright-core').APIResponse>[]} */
  const duplicates = [];
  await tab.page.route(
    (url) => tab.policy.allows(url.href),
    (route) => {
      if (route.request().method() !== 'GET') duplicates.push(route.fetch({ maxRedirects: 0 }));
      return route.fallback();
    },
  );
  await work();
  if (duplicates.length === 0) throw new Error('it submits nothing that could be sent twice');
  const status = Math.max(...(await Promise.all(duplicates)).map((duplicate) => duplicate.status()));
  if (status >= 500) tab.activity.faults.push({ kind: 'server', text: `status ${status} for the second request` });
  await tab.page.unrouteAll();
}

/**
 * @param {Tab} tab
 * @param {{ step: any, signs: Record<string, any> | null, sendsTwice: boolean }} request
 */
async function step(tab, { step, signs, sendsTwice }) {
  const [name, keys] = typeof step === 'string' ? [step, {}] : Object.entries(step)[0];
  const target = () => locate(tab.page, keys);
  /** @type {unknown} */
  let result;
  const work = async () => {
    tab.isIdle = false;
    result = await STEPS[name](tab, keys, target);
    await tab.waitUntilIdle();
  };
  const attempt = async () => {
    if (signs && isLocator(keys) && name !== 'waitGone' && (await isRefused(tab, target(), signs)))
      return { refused: true };
    await (sendsTwice ? sendTwice(tab, work) : work());
    return name === 'capture' || name === 'fill' ? result : {};
  };
  try {
    return await withTimeout(4 * tab.timeout + 3 * tab.options.debounce, attempt());
  } catch (/** @type {any} */ error) {
    const count = isLocator(keys) ? await withTimeout(tab.timeout, target().count()).catch(() => 1) : 1;
    const place = () => `${describe(keys)} at ${tab.relative(tab.page.url())}`;
    if (count === 0 && error.name === 'TimeoutError')
      throw new Error(`nothing visible matches ${place()}`, { cause: error });
    if (count > 1 && error.message.includes('strict mode'))
      throw new Error(`${count} elements match ${place()}; add \`nth\`, \`exact\` or \`within\``, { cause: error });
    throw error;
  }
}

module.exports = { step };
