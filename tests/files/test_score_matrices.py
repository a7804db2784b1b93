"""Scores by arm and question, as they come."""

import numpy as np
import pandas as pd
import pytest
from commands import refusal

import argbest as ab
from argbest.cli.source import load_source
from argbest.workflows.plan import matrix_warning

WIDE = pd.DataFrame(
    {"small": [1, 0, 0.5], "big": [1, 1, None]}, pd.Index(["q1", "q2", "q3"], name="question")
)
LONG = WIDE.reset_index().melt("question", var_name="model", value_name="score").dropna()
LONG["usd"] = [1, 2, 3, 10, 20]
BY_CELL = [[1, 10], [2, 20], [3, 15]]
BLOCK, ROLES = {"block": "question"}, {"block": "question", "arm": "model", "value": "score"}
WRITERS = {
    "wide.csv": (WIDE.to_csv, BLOCK),
    "wide.jsonl": (lambda to: WIDE.reset_index().to_json(to, orient="records", lines=True), BLOCK),
    "long.csv": (lambda to: LONG.to_csv(to, index=False), ROLES),
    "long.jsonl": (lambda to: LONG.to_json(to, orient="records", lines=True), ROLES),
    "transposed.csv": (WIDE.T.to_csv, {"transposed": True}),
    "plain.csv": (WIDE.to_csv, {}),
}


def over(source, **options):
    return ab.Problem(source, eps=0, noise="bounded:0:1", over="blocks", **options)


@pytest.mark.parametrize("name", WRITERS)
def test_every_layout_gives_the_same_scores(tmp_path, name):
    write, layout = WRITERS[name]
    write(path := tmp_path / name)
    table = ab.read_table(path, **layout)
    problem = over(table, known=table)
    assert (problem.blocks, problem.table.means.tolist()) == (("q1", "q2", "q3"), [[0.5, 1]])
    assert problem.known.triples() == list(LONG[["model", "question", "score"]].itertuples(False))


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("question,big,small\nq2,20,2\nq1,10,1\nq3,,3\n", BY_CELL),
        (LONG.to_csv(index=False), BY_CELL),
        ("name,price\nbig,8\nsmall,0.5\n", [[0.5, 8]]),
    ],
)
def test_costs_come_from_a_file_by_cell_or_by_arm(tmp_path, text, costs):
    LONG.to_csv(scores := tmp_path / "scores.csv", index=False)
    (prices := tmp_path / "costs.csv").write_text(text)
    assert over(load_source(str(scores), ROLES | {"cost": str(prices)})).costs.tolist() == costs


def test_costs_come_from_a_column():
    assert over(ab.read_table(LONG, **ROLES, cost="usd")).costs.tolist() == BY_CELL
    unpaired = ab.read_table(LONG, arm="model", cost="usd")
    assert ab.Problem(unpaired, eps=0, noise="bernoulli").costs.tolist() == [[2, 15]]


def test_a_long_file_given_only_its_block_is_asked_for_its_arm(tmp_path):
    LONG.to_csv(path := tmp_path / "long.csv", index=False)
    assert "--arm" in refusal("plan", path, "--block", "question", "--eps", 0)


def test_plan_notices_a_matrix_of_scores_and_leaves_tables_of_means_alone(tmp_path):
    means = np.random.default_rng(0).random((30, 3))

    def problem(cells, title):
        pd.DataFrame(cells, pd.Index([f"x{n}" for n in range(30)], name=title), list("abc")).to_csv(
            path := tmp_path / "table.csv"
        )
        return ab.Problem(ab.read_table(path), eps=0.1, noise="bernoulli")

    assert matrix_warning(problem(means, "site")) is None
    assert "`block='task_id'` `over='blocks'`" in matrix_warning(problem(means, "task_id"))
    found = ab.plan(problem(means.round(), "name"), runs=5)
    assert "`block='name'` `over='blocks'`" in found.warnings[0]
    assert found.conclusion().startswith("If the lines are scenarios")
