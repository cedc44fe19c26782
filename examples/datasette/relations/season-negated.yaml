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
falsifiedBy:
  - mutant: "3c0d2821100d"
    operator: "drop-filter"
    at: "site-packages/datasette/views/table.py:290"
    diff: |
      -filter_args.append((key, v))
      +pass
    shows: "“negated filter” leaks: it shows what the source does not, or another part does"
    relation: "a8d88aec4201b0898ec4f06a"
    code: "2dcf303ec5d459fd991280b4"
