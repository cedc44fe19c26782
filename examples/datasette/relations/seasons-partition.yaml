id: seasons-partition
template: A4
anchoredOn: { data: populate.py has three seasons }
declares: { partition: each row has exactly one of them }
projection: rows
source:
  - goto: /garden/plantings?crop=kale
parts: [spring, summer, autumn]
part:
  - goto: /garden/plantings?crop=kale&season=${part}
falsifiedBy:
  - mutant: "3c0d2821100d"
    operator: "drop-filter"
    at: "site-packages/datasette/views/table.py:290"
    diff: |
      -filter_args.append((key, v))
      +pass
    shows: "the parts do not make up the whole: 120 ≠ 120 + 120 + 120"
    relation: "65dbee55f646280f5175ff14"
    code: "2dcf303ec5d459fd991280b4"
