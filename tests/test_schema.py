"""The schema of options stays in step with the functions that take them."""

import inspect

import pytest
from typer.main import get_command

import argbest as ab
from argbest import schema
from argbest.cli import app
from argbest.cli.problem import problem_options


@pytest.mark.parametrize(
    ("function", "group", "data"),
    [
        (
            ab.Problem,
            schema.PROBLEM | schema.QUESTION,
            {"source", "blocks", "known", "cost", "question"},
        ),
        (
            ab.read_table,
            schema.LAYOUT | schema.DIALECT,
            {"source", "describe", "exclude", "outcomes"},
        ),
        (ab.Study.amend, schema.AMENDMENT, {"self"}),
    ],
)
def test_the_schema_has_every_argument_that_is_not_data(function, group, data):
    assert inspect.signature(function).parameters.keys() - data == group.keys()


def test_amend_has_a_flag_for_every_amendment():
    taken = {parameter.name for parameter in get_command(app).commands["amend"].params}
    assert schema.AMENDMENT.keys() <= taken


def test_one_noise_is_passed_as_text_and_several_as_a_list():
    several = ["bernoulli", "latency=gaussian:20"]
    assert problem_options(noise=["bernoulli"], eps=None) == {"noise": "bernoulli"}
    assert problem_options(noise=several) == {"noise": several}
