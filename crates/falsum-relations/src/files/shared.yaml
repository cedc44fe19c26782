# What relations share. Remove the `#` before what you need, and try it with `falsum web peek /some/page`.
# A locator is one of role (with name), label, text, testId, css, placeholder, alt and title.
version: 1

# What to read off a page.
#projections:
#  results:
#    items: { testId: product-card }
#    key: { role: link, attribute: href }
#    fields:
#      price: { testId: price, type: money }
#    count: { testId: result-count }
#    next: { css: "a[rel=next]" }
#    empty: { text: No results }

# Steps that several relations use, as `- flow: open-search`.
#flows:
#  open-search:
#    - goto: /search

# A secret comes from the environment, and appears in no report.
#users:
#  buyer:
#    login:
#      - goto: /sign-in
#      - fill: { label: Email, value: buyer@example.test }
#      - fill: { label: Password, env: BUYER_PASSWORD }
#      - click: { role: button, name: Sign in }
#    logout:
#      - click: { role: button, name: Sign out }

# Signs of these pages, for an app that answers them with status 200.
#pages:
#  login: { role: heading, name: Sign in }
#  blocked: { text: Access denied }
#  error: { text: Something went wrong }
