id: season-negated
template: A8
anchoredOn: { requirement: "`__not` is the opposite of `__exact`" }
declares: { partition: the column is NOT NULL }
projection: rows
source:
  - goto: /garden/plantings
filter:
  - goto: /garden/plantings?season__exact=spring
negated:
  - goto: /garden/plantings?season__not=spring
