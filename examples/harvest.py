"""Fill in a study's sheet with made-up yields of barley, for docs/tutorials/breeder.md.

python examples/harvest.py SHEET
"""

import csv
import sys
from pathlib import Path

import numpy as np
from make_barley import MEANS, NAMES

sheet = Path(sys.argv[1])
trials = list(csv.DictReader(sheet.read_text().splitlines()))
sites: dict[str, dict[str, float]] = {}
for trial in trials:
    rng = np.random.default_rng(int(trial["id"]))
    yields = np.array(MEANS) + rng.normal(0, 0.8) + rng.normal(0, 0.37, len(MEANS))
    site = sites.setdefault(trial["block"], dict(zip(NAMES.split(), yields, strict=True)))
    trial["reward"] = f"{site[trial['arm']]:.2f}"
with sheet.open("w", newline="") as file:
    writer = csv.DictWriter(file, list(trials[0]))
    writer.writeheader()
    writer.writerows(trials)
