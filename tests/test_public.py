import json
import re
from pathlib import Path

import public

from argbest.learners import registry

DOCS = Path(__file__).parents[1] / "docs" / "reference"


def test_the_public_face_is_the_pinned_one():
    pinned, today = set(json.loads(public.PINNED.read_text())), public.facts()
    assert not pinned - today, "programs rely on these"
    assert not today - pinned, "if these are meant to stay for good, run python tests/public.py"


def test_the_api_reference_shows_every_public_module_and_so_every_name_in_it():
    shown = re.findall("^::: (.*)", (DOCS / "api.md").read_text("utf-8"), re.MULTILINE)
    assert {*public.MODULES, "argbest.optuna", "argbest.sklearn"} <= set(shown)


def test_the_manual_lists_every_learner():
    text = (DOCS / "learners.md").read_text("utf-8")
    assert not [name for name in registry.recipes() if f"`{name}`" not in text]
