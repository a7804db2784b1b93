import csv

import pytest
from commands import refusal, run_json

import argbest as ab
from argbest.workflows import sweep as sweeping
from argbest.workflows.sweep import sweep

TREE = ab.Problem(ab.gallery.tree(depth=3), eps=0.1, noise="gaussian:0.5")
GRID = {"noise": ["gaussian:0.5", ab.Gaussian(1)], "delta": [0.1, "1/100"], "runs": 40}


def test_each_row_is_a_simulation():
    result = sweep(TREE, eps=(0.1, "1/10", 0.6), **GRID)
    assert len(result.rows) == 8
    for row in result.rows:
        posed = TREE.replace(noise=row["noise"], eps=row["eps"], delta=row["delta"])
        (alone,) = ab.simulate(posed, runs=40).results
        assert (row["mean_pulls"], row["error_high"]) == (alone.mean_pulls, alone.error_interval[1])
    frame = result.to_frame()
    assert frame.groupby("delta").mean_pulls.mean().is_monotonic_decreasing
    assert len(str(result).splitlines()) == 9


def test_an_interrupted_sweep_resumes_to_the_same_file(tmp_path, monkeypatch):
    path, compare, calls = tmp_path / "sweep.csv", sweeping.compare, []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return compare(*arguments)

    whole = sweep(TREE, **GRID)
    monkeypatch.setattr(sweeping, "compare", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sweep(TREE, out=path, **GRID)
    with path.open("a") as file:
        file.write("sieve,gaussian:1,0.1,0.")
    resumed = sweep(TREE, out=path, **GRID)
    assert (resumed.resumed, len(calls), resumed.rows) == (2, 5, whole.rows)
    assert path.read_text() == whole.to_csv()
    assert sweep(TREE, out=path, **GRID | {"delta": [0.2, 0.1]}).resumed == 2
    assert len(path.read_text().splitlines()) == 7


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        (TREE, {"seed": 1}),
        (TREE, {"runs": 9}),
        (TREE, {"max_pulls": 9}),
        (TREE.replace(batch=2), {}),
        (TREE.replace(top=2), {}),
        (TREE.replace(minimize=True), {}),
        (TREE.replace(source=TREE.table.take([1, 0, *range(2, 8)])), {}),
    ],
)
def test_a_file_never_mixes_setups(tmp_path, problem, options):
    path = tmp_path / "sweep.csv"
    before = sweep(TREE, runs=8, out=path).to_csv()
    with pytest.raises(ab.InputError, match="holds a sweep of another"):
        sweep(problem, out=path, **{"runs": 8} | options)
    assert path.read_text() == before


@pytest.mark.parametrize("content", [b"arm,reward\n1,2\n", b"no line end", b"\xff\xfe\n"])
def test_another_file_is_left_alone(tmp_path, content):
    path = tmp_path / "precious.csv"
    path.write_bytes(content)
    with pytest.raises(ab.InputError, match="not a sweep's file"):
        sweep(TREE, out=path)
    assert path.read_bytes() == content


def test_a_combination_that_is_not_served_is_left_out():
    result = sweep(TREE, learner="sieve", noise=["gaussian", "gaussian:1"], runs=8)
    assert [row["noise"] for row in result.rows] == ["gaussian:1"]
    assert "does not serve the noise" in result.warnings[0]


def test_a_learners_name_stays_text(tmp_path):
    class Idle:
        __init__ = select = observe = lambda *arguments: None
        verdict = staticmethod(lambda: 0)

    Idle.__name__ = "=1+1"
    path = tmp_path / "sweep.csv"
    first, again = (sweep(TREE, learner=Idle, runs=1, out=path) for _ in range(2))
    assert again.rows == first.rows
    assert next(csv.DictReader(path.read_text().splitlines()))["learner"] == "'=1+1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"eps": []}, "is empty"),
        ({"delta": [0.1, 2]}, "below 1"),
        ({"learner": ["sieve", "seive"]}, "Did you mean"),
        ({"learner": "history"}, "does not serve"),
        ({"eps": range(10**12)}, "limit is 10,000"),
    ],
)
def test_bad_values_are_refused_with_nothing_written(tmp_path, options, cause):
    with pytest.raises(ab.InputError, match=cause):
        sweep(TREE, out=tmp_path / "sweep.csv", **options)
    assert not list(tmp_path.iterdir())


def test_the_command(tmp_path):
    command = ["sweep", "gallery:tree,depth=3", "--noise", "gaussian:0.5", "--runs", 16]
    command += ["--eps", "0.1,1/5", "--eps", 0.3, "--out"]
    first, again = (run_json(*command, tmp_path / "sweep.csv") for _ in range(2))
    assert [row["eps"] for row in first["rows"]] == [0.1, 0.2, 0.3]
    assert (again["resumed"], again["rows"]) == (3, first["rows"])
    assert "Cannot use" in refusal(*command, tmp_path / "missing" / "sweep.csv")


def test_the_key_tells_problems_apart_by_all_that_a_sweep_cannot_vary():
    table = ab.Table([[0.6, 0.4]])
    paired = ab.Problem(table, eps=0.1, noise="bernoulli", assume="nothing", blocks=range(5))
    over = paired.replace(over="blocks")
    problems = [paired, over, paired.replace(median=True)]
    problems += [over.replace(cost=cost) for cost in ([1, 2], [2, 1])]
    problems += [over.replace(known=[cell]) for cell in ((0, 0, 1), (0, 0, 0), (0, 1, 1))]
    past = ab.Problem(ab.Table([[0, 1], [1, 0], [1, 1]]), eps=0, noise="none", assume="history")
    problems += [past, past.replace(cell_noise=0.1)]
    keys = {sweep(each, learner="race", runs=1, threads=1).rows[0]["key"] for each in problems[:2]}
    assert len(keys) == 2
    assert len({sweeping._setup(each, ()) for each in problems}) == len(problems)
