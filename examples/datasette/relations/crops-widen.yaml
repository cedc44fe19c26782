id: crops-widen
template: A2
anchoredOn: { requirement: "`__in` matches any of its values" }
widens: filter
projection: rows
source:
  - goto: /garden/plantings?crop__in=bean
widen:
  - goto: /garden/plantings?crop__in=bean,pea
