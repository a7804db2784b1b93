"""Studies that a release stored open whole, and go on. Never make these files again."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

import argbest as ab

STORED = Path(__file__).with_name("stored")


def copy_of(name, folder):
    """Copy a stored study into the folder. A large one is kept packed by xz."""
    if (plain := STORED / name).exists():
        return shutil.copy(plain, folder)
    (folder / name).write_bytes(lzma.decompress((STORED / f"{name}.xz").read_bytes()))
    return folder / name


@pytest.mark.parametrize("name", ["factors", "totals", "amended", "top-share", "mixture"])
def test_a_stored_study_opens_whole_and_goes_on(tmp_path, name):
    expected = json.loads((STORED / f"format-2-{name}.json").read_text())
    with ab.Study.open(copy_of(f"format-2-{name}.db", tmp_path)) as study:
        status = study.status()
        assert {key: getattr(status, key) for key in expected["status"]} == expected["status"]
        assert study.export().to_dict()["rows"] == expected["rows"]
        assert not status.warnings
        if name == "totals":
            study.add_totals([{"arm": "new", "successes": 1, "trials": 1, "period": "Tuesday"}])
        else:
            outcomes = dict.fromkeys(study.problem.question.outcomes, 97)
            study.tell(status.pending_trials[0], 1, outcomes=outcomes or None)
        assert study.status().told == status.told + 1
