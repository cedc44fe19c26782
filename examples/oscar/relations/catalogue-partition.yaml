id: catalogue-partition
template: A4
anchoredOn: { data: each product is in one category }
declares: { partition: shop/populate.py gives each product one category }
projection: products
source:
  - goto: /catalogue/
parts: [Books, Games, Maps]
part:
  - click: { role: link, name: "${part}", within: { css: .side_categories } }
bug: With Whoosh, the last page repeats products unless the page size divides their number. PER_PAGE=18 shows the right list.
