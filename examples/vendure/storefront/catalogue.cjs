'use strict';
// Searching, and a product's page.

const { button, html, money } = require('./html.cjs');

/** @type {Record<string, object>} */
const SORTS = { 'Name, A to Z': { name: 'ASC' }, 'Name, Z to A': { name: 'DESC' } };
const SEARCH = `query ($input: SearchInput!) {
  search(input: $input) { totalItems items { slug productName priceWithTax { ... on PriceRange { min } } } }
}`;
const MENU = '{ facets { items { code name values { id name } } } collections { items { slug name } } }';
const PRODUCT = 'query ($slug: String) { product(slug: $slug) { name description variants { id name } } }';

/** @type {any} It never changes. */
let menu;

/** @type {import('./index.cjs').Pages} */
const catalogue = {
  async 'GET search'({ query, ask }) {
    const [take, page] = [Number(query.get('size') ?? 24), Number(query.get('page') ?? 1)];
    const input = {
      term: query.get('q') ?? '',
      collectionSlug: query.get('collection') ?? undefined,
      facetValueFilters: query.getAll('facet').map((and) => ({ and })),
      sort: SORTS[query.get('sort') ?? ''],
      groupByProduct: true,
      take,
      skip: take * (page - 1),
    };
    const { search } = await ask(SEARCH, { input });
    menu ??= await ask(MENU);
    const box = (/** @type {any} */ { id, name }) =>
      html`<label
        ><input type="checkbox" name="facet" value="${id}" ${query.getAll('facet').includes(id) && 'checked'} />
        ${name}</label
      > `;
    const card = (/** @type {any} */ { slug, productName, priceWithTax }) =>
      html`<li data-testid="product-card">
        <a href="/product/${slug}">${productName}</a> <span data-testid="price">${money(priceWithTax.min)}</span>
      </li>`;
    const next = new URLSearchParams(query);
    next.set('page', String(page + 1));
    return html`<h1>Products</h1>
      <p>
        ${menu.collections.items.map(
          (/** @type {any} */ { slug, name }) => html`<a href="/search?collection=${slug}">${name}</a> `,
        )}
      </p>
      <form onchange="this.submit()">
        ${query.has('collection') && html`<input type="hidden" name="collection" value="${query.get('collection')}" />`}
        <label>Search <input type="search" name="q" value="${input.term}" /></label>
        <label
          >Sort
          <select name="sort">
            <option value="">Relevance</option>
            ${Object.keys(SORTS).map(
              (name) => html`<option ${query.get('sort') === name && 'selected'}>${name}</option>`,
            )}
          </select></label
        >
        ${menu.facets.items.map(
          (/** @type {any} */ facet) =>
            html`<fieldset>
              <legend>${facet.name}</legend>
              ${facet.values.map(box)}
            </fieldset>`,
        )}
      </form>
      ${search.totalItems > 0
        ? html`<p data-testid="result-count">${search.totalItems} results</p>`
        : html`<p>No results</p>`}
      <ul>
        ${search.items.map(card)}
      </ul>
      ${take * page < search.totalItems && html`<a rel="next" href="?${next}">Next page</a>`}`;
  },
  async 'GET product'({ id, ask }) {
    const { product } = await ask(PRODUCT, { slug: id });
    if (!product) return 404;
    const options = product.variants.map(
      (/** @type {any} */ { id, name }) => html`<option value="${id}">${name}</option>`,
    );
    return html`<h1>${product.name}</h1>
      <p>${product.description}</p>
      ${button(
        '/cart',
        'Add to cart',
        html`<label
          >Variant
          <select name="variant">
            ${options}
          </select></label
        >`,
      )}`;
  },
};

module.exports = { catalogue };
