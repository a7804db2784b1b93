"""Stand in for the laboratory in the tutorials, with made-up results.

    python bench.py SHEET.csv           fills in the results of one sheet
    python bench.py STUDY.db [ROUNDS]   asks, measures and tells, by default until the study ends

The sheet's columns say which experiment it is: the ester, the coating or the dose.
"""

import csv
import itertools
import math
import random
import sys
from pathlib import Path

SOLVENTS = {  # The enzyme's activity, and how much of the water the solvent takes from it.
    "heptane": (0.75, 0.0),
    "toluene": (0.55, 0.2),
    "MTBE": (1.0, 0.4),
}


def ester_yield(temp, enzyme, water, solvent):
    """Heat speeds the lipase up but wears it out. It needs water, but too much splits the ester."""
    activity, taken = SOLVENTS[solvent]
    wet = 0.1 + water * (1 - taken)
    alive = 1 / (1 + math.exp((temp - 62 + 6 * wet) / 5))
    rate = activity * enzyme * math.exp((temp - 50) / 22) * alive * wet / (0.3 + wet)
    return (104 - 14 * wet - 2 * enzyme) * (1 - math.exp(-rate))


def viscosity(glycol, resin, thickener):
    """The result is in mPa s. The parts are in percent, and the rest is water."""
    return 120 * math.exp(0.015 * glycol + 0.04 * resin + 1.6 * thickener / (1.5 + thickener))


def net_benefit(dose):
    """The benefit levels off with the dose, and side effects set in around 90."""
    return 75 * dose / (8 + dose) - 100 / (1 + (90 / dose) ** 3)


def measure(line):
    """Return one trial's result, with a random error, for a line of a sheet."""
    error = random.Random(str(line["id"])).gauss(0, 1)
    if "enzyme" in line:
        numbers = (float(line[name]) for name in ("temp", "enzyme", "water"))
        return round(max(ester_yield(*numbers, line["solvent"]) + 1.5 * error, 0), 1)
    if "resin" in line:
        parts = (float(line[name]) for name in ("glycol", "resin", "thickener"))
        return round(viscosity(*parts) + 20 * error)
    return round(net_benefit(float(line["arm"])) + 2 * error, 1)


def fill_in(path):
    lines = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    for line in lines:
        line["viscosity" if "viscosity" in line else "reward"] = measure(line)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(lines[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)


def run_rounds(path, rounds):
    import argbest

    with argbest.Study.open(path) as study:
        for trials in itertools.islice(iter(study.ask_batch, []), rounds):
            study.tell_batch([(line["id"], measure(line)) for line in study.sheet(trials).rows])


if __name__ == "__main__":
    if sys.argv[1].endswith(".csv"):
        fill_in(Path(sys.argv[1]))
    else:
        run_rounds(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else None)
