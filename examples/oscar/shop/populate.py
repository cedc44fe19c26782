"""Make 54 products in three categories."""

import django
from oscar.core.loading import get_model

django.setup()
kind = get_model("catalogue", "ProductClass").objects.create(name="Thing", track_stock=False)
partner = get_model("partner", "Partner").objects.create(name="Warehouse")
for name, count in [("Book", 20), ("Game", 20), ("Map", 14)]:
    category = get_model("catalogue", "Category").objects.add_root({"name": f"{name}s"})
    for number in range(1, count + 1):
        product = get_model("catalogue", "Product").objects.create(title=f"{name} {number}", product_class=kind)
        product.categories.add(category)
        product.stockrecords.create(partner=partner, partner_sku=product.slug, price=number, num_in_stock=9)
