import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from pages import MEANS, NAMES

import argbest as ab
from argbest import measures, plots
from argbest.reports.plots.names import short_names

PROBLEM = ab.Problem(ab.Table(MEANS, arms=NAMES), eps=0.1, delta=0, noise="none")


def long_names(count):
    return [f"{{'family': 'forest', 'depth': {i}, 'note': '{'w' * 90}'}}" for i in range(count)]


def assert_readable(figure):
    """No row's label meets another or leaves the figure, and the plot keeps room of its own."""
    FigureCanvasAgg(figure).draw()
    (ax,) = figure.axes
    for labels in (ax.get_yticklabels(), ax.get_xticklabels() * bool(ax.images), ax.texts):
        boxes = [text.get_window_extent() for text in labels]
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
        assert all(figure.bbox.contains(*box.min) for box in boxes)
        assert all(figure.bbox.contains(*box.max) for box in boxes)
    assert ax.get_position().width > 0.45
    assert figure.get_figheight() < 14


@given(st.lists(st.text("ab {", max_size=30), min_size=1, max_size=12, unique=True))
def test_short_names_fit_and_stay_apart(names):
    labels = short_names(names, 12)
    assert len(set(labels)) == len(names)
    assert all(len(label) <= 12 for label in labels)
    assert all(label == name for label, name in zip(labels, names, strict=True) if len(name) <= 12)


def test_shortening_keeps_the_words_that_differ():
    assert short_names(long_names(2), 20) == ["… 0, …", "… 1, …"]


@pytest.mark.parametrize("minimize", [False, True])
def test_good_cells_are_told_by_darkness_alone(minimize):
    means = np.random.default_rng(0).random((40, 20))
    means[0, 0] = np.nan
    problem = ab.Problem(means, eps=0.1, noise="none", assume="history", minimize=minimize)
    (ax,) = plots.heat_map(problem).axes
    lightness = np.asarray(ax.images[0].get_array())[..., :3] @ [0.2126, 0.7152, 0.0722]
    assert lightness[problem.good].max() + 0.4 < lightness[~problem.good].min()
    assert "missing" in [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("shape", [(400, 219), (70, 45), (1, 1)])
def test_a_heat_map_stays_readable(shape):
    means = np.random.default_rng(0).random(shape)
    table = ab.Table(means, scenarios=long_names(shape[0]), arms=long_names(shape[1]))
    figure = plots.heat_map(ab.Problem(table, eps=0.1, noise="none"))
    assert figure.axes[0].images[0].get_array().shape[:2] == shape
    assert_readable(figure)


def test_a_heat_map_says_when_it_shows_a_part():
    (ax,) = plots.heat_map(ab.Problem(np.eye(700), eps=0.1, noise="none")).axes
    assert ax.get_ylabel().startswith("600 of 700 scenarios")
    assert ax.get_xlabel().startswith("400 of 700 arms")


def test_many_weights_stay_readable_and_all_are_counted():
    figure = plots.weights({f"{i} " * 40: i for i in range(400)})
    (ax,) = figure.axes
    assert [bar.get_width() for bar in ax.patches] == list(range(399, 376, -1))
    assert ax.texts[-1].get_text() == f"{sum(range(377)):,} in all"
    assert_readable(figure)


def test_a_small_tree_is_drawn_whole():
    problem = ab.Problem(ab.gallery.tree(depth=2), eps=0.1, delta=0, noise="none")
    figure = plots.decision_tree(measures.query_complexity(problem))
    answers = {text.get_text() for text in figure.axes[0].texts if "answer" in text.get_text()}
    assert answers == {f"answer {problem.arms[arm]}" for arm in problem.good.argmax(axis=1)}
    assert_readable(figure)


@pytest.mark.parametrize("wide", [False, True])
def test_a_large_tree_is_cut_and_says_so(wide):
    means = np.eye(60) * 100 + wide * np.arange(60)[:, None]
    problem = ab.Problem(ab.Table(means, arms=long_names(60)), eps=0.1, delta=0, noise="none")
    figure = plots.decision_tree(measures.query_complexity(problem))
    ending = "more branches" if wide else "… …"
    assert any(text.get_text().endswith(ending) for text in figure.axes[0].texts)
    assert_readable(figure)


def test_pulls_against_eps_plans_again_with_the_same_learner():
    problem = ab.Problem([[1, 0.7, 0], [0.7, 1, 0]], eps=0.1, delta=0, noise="none")
    plan = ab.plan(problem, learner="race", runs=4, check_rows=False)
    lines = plots.pulls_against_eps(plan, eps=[0.5]).axes[0].lines
    wider = ab.plan(problem.replace(eps=0.5), learner="race", runs=4, check_rows=False)
    assert wider.pulls.expected > 0  # The recommended learner would need no pull.
    expected = [[0.1, plan.pulls.expected], [0.5, wider.pulls.expected]]
    assert expected in [line.get_xydata().tolist() for line in lines]


def test_plots_share_a_figure_of_the_callers():
    figure, result = Figure(), ab.simulate(PROBLEM, runs=8)
    drawn = (plots.pulls_by_learner, plots.errors_by_learner, plots.pulls_by_scenario)
    for plot, ax in zip(drawn, figure.subfigures(1, 2)[0].subplots(3), strict=True):
        assert plot(result, ax=ax) is figure
        assert ax.has_data()


def test_the_wrong_result_is_refused():
    gamma = measures.maximin_volume(PROBLEM)
    for name in plots.__all__:
        with pytest.raises(ab.InputError):
            getattr(plots, name)(gamma)


def test_a_notebook_gets_a_picture_without_pyplot():
    code = (
        "import sys, argbest; png = argbest.plots.weights({'$x^$': 1})._repr_png_();"
        "assert png[1:4] == b'PNG' and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_sweep_joins_its_points_where_the_default_learner_changes_with_the_noise():
    problem = ab.Problem([[1, 0], [0, 1]], eps=0.1, noise="none")
    result = ab.sweep(problem, noise=["gaussian:0.01", "none"], runs=4)
    figure = plots.sweep_curves(result)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["snap", "decision-tree"]
    assert [[0, 1], [1, 1]] in [line.get_xydata().tolist() for line in figure.axes[0].lines]


def test_a_sweep_has_a_line_for_each_learner_and_a_panel_for_each_other_setting():
    problem = ab.Problem([[1, 0.7, 0], [0.7, 1, 0]], eps=0.1, noise="none")
    learners, grid = ["decision-tree", "race"], {"eps": [0.5, 0.1, 0.2], "delta": [0.1, 0.2]}
    result = ab.sweep(problem, learner=learners, runs=4, **grid)
    figure, frame = plots.sweep_curves(result), result.to_frame().sort_values("eps")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == learners
    for ax, delta in zip(figure.axes, grid["delta"], strict=True):
        assert ax.get_title() == f"delta {delta}"
        for line, learner in zip(ax.lines, learners, strict=True):
            own = frame[(frame.learner == learner) & (frame.delta == delta)]
            assert line.get_xydata().tolist() == own[["eps", "mean_pulls"]].to_numpy().tolist()
    assert len(plots.sweep_curves(result, x="delta", y="error_rate").axes) == 3
    for wrong in ({"y": "mean_regret"}, {"x": "learner"}, {"ax": Figure().add_subplot()}):
        with pytest.raises(ab.InputError):
            plots.sweep_curves(result, **wrong)
