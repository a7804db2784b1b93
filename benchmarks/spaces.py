"""Read a folder of measured spaces, as its `index.csv` files list them."""

import csv
from pathlib import Path
from typing import NamedTuple

import argbest as ab


class Space(NamedTuple):
    name: str
    path: Path
    factors: tuple[str, ...]
    eps: float
    minimize: bool
    family: str
    """Spaces cut from one source share it, and are held out together."""
    headline: bool

    def problem(self, *, described: bool = False, **options: object) -> ab.Problem:
        """Return the search for a good arm, with the file's values as the hidden truth."""
        files = {name: self.path.with_suffix(f".{name}.csv") for name in self.factors}
        describe = {name: path for name, path in files.items() if described and path.exists()}
        space = ab.read_table(
            self.path, factors=list(self.factors), value="value", describe=describe
        )
        given = {"eps": self.eps, "delta": 0.1, "noise": "none", "minimize": self.minimize}
        return ab.Problem(space, **given | options)


def read_spaces(folder: Path) -> list[Space]:
    """Return the folder's own spaces, which are the headline ones, and those of its subfolders."""
    spaces = []
    for index in [folder / "index.csv", *sorted(folder.glob("*/index.csv"))]:
        for line in csv.DictReader(index.read_text(encoding="utf-8").splitlines()):
            name, path = line["name"], index.with_name(f"{line['name']}.csv")
            stem = name.split("-")[0]
            kin = (s for s in spaces if stem == s.name.split("-")[0] or s.family == line["path"])
            family = next((s.family for s in kin), line["path"])
            factors = tuple(line["factors"].split(","))
            facts = factors, float(line["eps"]), line["minimize"] == "True"
            spaces.append(Space(name, path, *facts, family, index.parent == folder))
    return spaces
