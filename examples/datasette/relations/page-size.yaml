id: page-size
template: A6
anchoredOn: { requirement: "`_size` only sets the rows on a page" }
presentation: page-size
projection: rows
source:
  - goto: /garden/plantings?_sort=season
present:
  - goto: /garden/plantings?_sort=season&_size=35
