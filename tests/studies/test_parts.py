"""The reserved parts of format 2 are stored, read back, and refused where they are lacking."""

import json
from fractions import Fraction

import numpy as np
import pytest
from commands import refusal
from study_cases import pair

from argbest import ArgbestError, Problem
from argbest.experiment.events import Event
from argbest.studies.log.definition import Definition, differences
from argbest.studies.storage import parts, store
from argbest.studies.storage.location import locate
from argbest.studies.storage.rows import Request
from argbest.studies.study import Study

DEFINED = {
    "outcomes": {"names": ("yield", "purity"), "limits": (("purity", ">=", Fraction(95)),)},
    "changed_levels": {
        "factors": (
            {
                "name": "ligand",
                "levels": ("P(Cy)3", "水"),
                "descriptors": {"names": ("cone",), "values": np.array([[170.0], [np.nan]])},
            },
            {"name": "fraction", "low": 1e-3, "high": 1, "log": True},
        ),
        "excluded": ({"ligand": ("水",), "fraction": {"low": 0.5, "high": 1}},),
        "arms": np.array([[0, 0.1], [1, 0.2]]),
    },
    "columns": {"arms": {"array": ("x", None)}},
}
LOGGED = [
    ("changed_arms", "add_arm", {"arm": 2, "detail": {"name": "c"}}),
    ("changed_arms", "drop_arm", {"arm": 0}),
    ("changed_levels", "add_level", {"detail": {"factor": "ligand", "level": "new"}}),
    ("changed_levels", "drop_level", {"detail": {"factor": "ligand", "level": "水"}}),
    ("space", "mint", {"arm": 2, "detail": {"point": [1, 0.25]}}),
    ("totals", "totals", {"arm": 1, "reward": 5.6e9, "trials": 10**11, "sd": 0.2}),
    ("known_cells", "known", {"arm": 1, "reward": -0.0, "detail": {"block": 7}}),
    ("costs", "tell", {"trial": 1, "reward": 1, "cost": 0.0}),
    ("outcomes", "tell", {"trial": 1, "reward": 0.5, "outcomes": {"purity": 97.5, "ee": None}}),
    ("columns", "tell", {"trial": 1, "reward": 0.5, "columns": {"notes": "cloudy\0水"}}),
]


def later_release(monkeypatch):
    monkeypatch.setattr(parts, "SUPPORTED", {*DEFINED, *(part for part, _, _ in LOGGED)})


def event(number, kind, fields):
    return Event(number, 1.5, kind, None, None, None, {})._replace(**fields)


def test_every_part_is_read_back_also_from_a_copy(where, tmp_path, monkeypatch):
    later_release(monkeypatch)
    events = [event(number, *line[1:]) for number, line in enumerate(LOGGED, 1)]
    request = Request("é\0", "digest", {"trials": [1, 2]})
    store.create(locate(where), Definition(pair(), 0, (), DEFINED).encode(), events, [request])
    store.copy(locate(where), copy := locate(tmp_path / "copy.db"))
    with store.Store(copy).transaction() as rows:
        np.testing.assert_equal(Definition.decode(*rows.definition()).parts, DEFINED)
        assert rows.events() == events
        assert (rows.requests(request.key), rows.requests("other")) == ([request], [])


def test_a_request_is_kept_only_with_its_transaction_and_only_once(where):
    Study.create(where, pair())
    study, request = store.Store(locate(where)), Request("key", "digest", None)
    with pytest.raises(KeyboardInterrupt), study.transaction(write=True) as rows:  # noqa: PT012
        rows.save_request(request)
        raise KeyboardInterrupt
    with study.transaction(write=True) as rows:
        rows.save_request(request)
    with pytest.raises(ArgbestError), study.transaction(write=True) as rows:
        rows.save_request(request)


def assert_refused(path, what):
    before = path.read_bytes()
    for command in (["status"], ["ask"], ["tell", 1, 0], ["export"]):
        said = refusal(command[0], path, *command[1:])
        assert "Upgrade argbest" in said
        assert what in said
    assert path.read_bytes() == before


@pytest.mark.parametrize(("part", "kind", "fields"), LOGGED)
def test_an_event_of_a_later_release_is_refused(path, monkeypatch, part, kind, fields):
    monkeypatch.setattr(parts, "SUPPORTED", set())
    already_open = Study.create(path, pair())
    already_open.ask()
    new = event(len(already_open.events()) + 1, kind, fields)
    with monkeypatch.context() as patch, store.Store(locate(path)).transaction(write=True) as rows:
        later_release(patch)
        rows.append([new])
    with pytest.raises(ArgbestError, match="Upgrade argbest"):
        already_open.ask()
    assert_refused(path, part)


@pytest.mark.parametrize(
    ("change", "what"),
    [
        *(({"parts": {name: None}}, name) for name in DEFINED if name not in parts.SUPPORTED),
        ({"novelty": 1}, "novelty"),
        ({"noise": "poisson"}, "poisson"),
        ({"options": {"eps": "1", "novelty": 1}}, "novelty"),
        ({"options": {"eps": "1", "assume": "concave"}}, "concave"),
    ],
)
def test_a_definition_of_a_later_release_is_refused(path, monkeypatch, change, what):
    monkeypatch.setattr(parts, "SUPPORTED", set())
    text, arrays = Definition(pair(), 0, ()).encode()
    with monkeypatch.context() as patch:
        later_release(patch)
        store.create(locate(path), (json.dumps(json.loads(text) | change), arrays), [])
    assert_refused(path, what)


@pytest.mark.parametrize("eps", ["5%", "1/3%", "0.25"])
@pytest.mark.parametrize("asked", [{"median": True}, {"median": True, "noise": "bounded:0:9"}, {}])
def test_the_question_is_stored(asked, eps):
    problem = Problem(["a", "b"], eps=eps, **asked or {"noise": "gaussian"})
    read = Definition.decode(*Definition(problem, 0, ()).encode()).problem
    assert repr(read) == repr(problem)
    assert problem.replace().question.stored() == problem.question.stored()
    assert (read.relative_eps, read.exact_eps) == (problem.relative_eps, problem.exact_eps)
    assert differences(problem, read) == []
    assert differences(problem, problem.replace(eps="25%" if problem.eps else 0.05))


def test_a_question_of_a_later_release_is_refused(path):
    text, arrays = Definition(pair(), 0, (), {"question": {"novelty": True}}).encode()
    store.create(locate(path), (text, arrays), [])
    assert_refused(path, "novelty")


def test_a_newer_format_stops_a_study_that_is_already_open(path, sql):
    study = Study.create(path, pair())
    sql("UPDATE argbest_format SET version_num = '3'")
    with pytest.raises(ArgbestError, match="Upgrade argbest"):
        study.ask()
