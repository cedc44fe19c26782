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
