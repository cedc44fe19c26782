"""Write a table of 120 made-up plantings."""

import itertools
import sqlite3

CROPS = ["bean", "carrot", "kale", "leek", "pea"]
SEASONS = ["spring", "summer", "autumn"]

with sqlite3.connect("garden.db") as database:
    database.execute("DROP TABLE IF EXISTS plantings")
    database.execute("CREATE TABLE plantings (id INTEGER PRIMARY KEY, crop NOT NULL, season NOT NULL, bed INTEGER)")
    rows = itertools.product(CROPS, SEASONS, range(1, 9))
    database.executemany("INSERT INTO plantings (crop, season, bed) VALUES (?, ?, ?)", rows)
