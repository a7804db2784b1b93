"""Write doses.csv: candidate dose-response curves, as net benefit in percent.

The curves are a model, not measurements. Benefit saturates with the dose (the Emax model), and
side effects set in around a toxic dose.
"""

import csv
from pathlib import Path

import argbest as ab


def net_benefit(dose: float, emax: float, ed50: float, toxic: float) -> float:
    return emax * dose / (ed50 + dose) - 100 * dose**3 / (toxic**3 + dose**3)


def main() -> None:
    table = ab.Table.from_function(
        net_benefit,
        arms=[2.5, 5, 10, 15, 20, 30, 40, 60, 80, 120, 160],
        grid={
            "emax": [60, 70, 80, 90],
            "ed50": [3, 6, 12, 25],
            "toxic": [30, 45, 70, 105, 160, 240],
        },
    )
    with Path(__file__).with_name("doses.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["curve", *table.arms])
        for name, row in zip(table.scenarios, table.means, strict=True):
            writer.writerow([name, *(f"{mean:.1f}" for mean in row)])


if __name__ == "__main__":
    main()
