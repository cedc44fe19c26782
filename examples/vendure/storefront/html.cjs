'use strict';
// Markup in which all that is put in stays text, unless it is markup itself.

class Markup {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function escaped(value) {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(escaped).join('');
  return value === false || value == null
    ? ''
    : String(value).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/**
 * @param {TemplateStringsArray} parts
 * @param {unknown[]} values
 */
function html(parts, ...values) {
  return new Markup(String.raw({ raw: parts }, ...values.map(escaped)));
}

/**
 * @param {string} action
 * @param {string} label
 * @param {Markup} [fields]
 */
function button(action, label, fields) {
  return html`<form method="post" action="${action}">${fields} <button>${label}</button></form>`;
}

/** @param {number} cents */
function money(cents) {
  return (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
}

module.exports = { Markup, button, html, money };
