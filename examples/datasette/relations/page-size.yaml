id: page-size
template: A6
anchoredOn: { requirement: "`_size` only sets the rows on a page" }
presentation: page-size
projection: rows
source:
  - goto: /garden/plantings?_sort=season
present:
  - goto: /garden/plantings?_sort=season&_size=35
falsifiedBy:
  - mutant: "181f549e4375"
    operator: "condition-true"
    at: "site-packages/datasette/views/table.py:441"
    diff: |
      -if page_size < 0:
      +if True:
    shows: "the source shows 120 items; the follow-up differs, and shows an error page, status 400"
    relation: "dc0ce88f26faea45c60e503c"
    code: "2dcf303ec5d459fd991280b4"
