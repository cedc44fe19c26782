id: filters-narrow
template: A1
anchoredOn: { requirement: a row must match every filter }
projection: rows
source:
  - goto: /garden/plantings?crop=bean
narrow:
  - goto: /garden/plantings?crop=bean&season=spring
