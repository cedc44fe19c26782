version: 1

projections:
  rows:
    items: { css: table.rows-and-columns > tbody > tr }
    key: { css: td.type-pk }
    fields:
      crop: { css: td.col-crop }
      season: { css: td.col-season }
    count: { css: h3, pattern: '([\d,]+) rows?' }
    next: { role: link, name: Next page }
    empty: { css: p.zero-results }
