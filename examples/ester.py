"""Stand in for a bench: fill in a sheet with the yields of a made-up reaction, in percent.

    python ester.py SHEET.csv

A lipase makes an ester. Heat speeds it up but wears it out. It needs a little water to work, and
too much splits the ester again. Each yield has an error with an sd of 1.5.
"""

import csv
import math
import random
import sys

SOLVENTS = {  # The enzyme's activity, and how much of the water the solvent takes from it.
    "heptane": (0.75, 0.0),
    "toluene": (0.55, 0.2),
    "MTBE": (1.0, 0.4),
}


def mean_yield(temp, enzyme, water, solvent):
    activity, taken = SOLVENTS[solvent]
    wet = 0.1 + water * (1 - taken)
    alive = 1 / (1 + math.exp((temp - 62 + 6 * wet) / 5))
    rate = 1.0 * activity * enzyme * math.exp((temp - 50) / 22) * alive * wet / (0.3 + wet)
    return (104 - 14 * wet - 2 * enzyme) * (1 - math.exp(-rate))


if __name__ == "__main__":
    with open(sys.argv[1], newline="", encoding="utf-8-sig") as file:
        lines = list(sheet := csv.DictReader(file))
    for line in lines:
        numbers = (float(line[name]) for name in ("temp", "enzyme", "water"))
        error = random.Random(line["id"]).gauss(0, 1.5)
        line["reward"] = f"{max(mean_yield(*numbers, line['solvent']) + error, 0):.1f}"
    with open(sys.argv[1], "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, sheet.fieldnames)
        writer.writeheader()
        writer.writerows(lines)
