"""Tick labels are judged by their boxes as drawn."""

import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import argbest as ab
from argbest import measures, plots
from argbest.papers.claims.record import Record
from argbest.reports.plots.canvas import narrowed

NAMES = [f"variety number {number}" for number in range(14)]
SOLVENTS = ["WWWWWWW", "MMMMMMM", "OOOOOOO"]


def drawn_labels(figure):
    """Return the labels that are shown on each axis."""
    FigureCanvasAgg(figure).draw()
    found = []
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            texts = [text for tick in ticks for text in (tick.label1, tick.label2)]
            found.append([text for text in texts if text.get_visible() and text.get_text()])
    return found


def assert_apart(figure):
    axes = drawn_labels(figure)
    boxes = [(text.get_text(), text.get_window_extent()) for texts in axes for text in texts]
    assert not [(a, b) for (a, p), (b, q) in itertools.combinations(boxes, 2) if p.overlaps(q)]
    return [[text.get_text() for text in texts] for texts in axes]


def crowded_results():
    """Return, for each plot that has ticks, a result with long names or wide numbers."""
    rng = np.random.default_rng(0)
    table = ab.Problem(ab.Table(np.eye(14), arms=NAMES), eps=0.1, delta=0, noise="none")
    small = ab.Problem(np.eye(2), eps=0.1, noise="none")
    runs = {"solvent": SOLVENTS * 4, "pressure": rng.uniform(1e6, 2e6, 12).round()}
    runs |= {"dose": rng.uniform(1e-4, 2e-4, 12), "speed": rng.uniform(1e5, 9e5, 12).round()}
    value = {"yield": 2 * runs["pressure"] + runs["speed"]}
    model = ab.analyze(ab.read_table(runs | value, factors=",".join(runs), value="yield"))
    totals = [{"arm": name, "successes": 40, "trials": 100} for name in NAMES]
    votes = {"x": NAMES, "y": NAMES[1:] + NAMES[:1], "won": NAMES}
    front = ab.Problem([1, 2], objective=["speed:max:1", "size:min:1"], noise="none")
    record = Record()
    record.lines("Wide", ("x", "y"), [1e4, 2e6], {"line": [1, 2]}, log="x")
    simulated, analysed = ab.simulate(table, runs=14), ab.analyze(totals, final=True)
    return {
        **dict.fromkeys(["effects", "predictions", "cross_validation"], model),
        **dict.fromkeys(["response_curves", "contour"], model),
        **dict.fromkeys(["pulls_by_learner", "errors_by_learner"], simulated),
        **dict.fromkeys(["pulls_by_scenario", "where_pulls_go"], simulated),
        **dict.fromkeys(["arm_intervals", "rank_intervals"], analysed),
        "claim_plot": record.conclude("name", "").plots[0],
        "dec_against_radius": measures.dec_curve(small, radii=[0.0001, 0.0002], center="mean"),
        "heat_map": table,
        "pareto_front": ab.find(front, lambda arm: {"speed": 1e6 * arm, "size": 1e6 * arm}),
        "pulls_against_eps": ab.plan(small.replace(eps=0.012345), runs=2, check_rows=False),
        "pulls_against_noise": measures.noise_curve(small, sds=[0, 0.011, 0.0111], runs=2),
        "regret_curves": ab.simulate(small, horizon=2_000_000, runs=2),
        "sweep_curves": ab.sweep(small, eps=[0.1, 0.101, 0.5], delta=[0.1, 0.2], runs=2),
        "weights": dict.fromkeys(NAMES, 1_500_000),
        "win_matrix": ab.analyze(ab.read_table(votes, arm="x,y", value="won")),
    }


@pytest.fixture(scope="module")
def crowded():
    return crowded_results()


@pytest.mark.parametrize("name", sorted(set(plots.__all__) - {"decision_tree"}))
def test_no_plot_has_labels_that_collide_at_a_phones_width(crowded, name):
    with narrowed(True):
        across, up, *_ = assert_apart(getattr(plots, name)(crowded[name]))
    assert up
    assert across or name == "contour"  # Its lower panel carries them.


def test_names_in_a_small_panel_turn_upright_and_are_all_kept(crowded):
    assert SOLVENTS in assert_apart(plots.response_curves(crowded["response_curves"]))


def test_labels_are_fitted_again_when_the_callers_figure_changes_size(crowded):
    figure = Figure(figsize=(3, 1.2), layout="constrained")
    plots.weights(crowded["weights"], ax=figure.add_subplot())
    few = assert_apart(figure)
    figure.set_size_inches(12, 4)
    many = assert_apart(figure)
    assert many[1] == NAMES
    assert all(0 < len(some) < len(more) for some, more in zip(few, many, strict=True))


def test_panels_that_share_their_names_shrink_them_together(crowded):
    figure = Figure(figsize=(6, 2.1), layout="constrained")
    for ax in figure.subplots(1, 2, sharey=True):
        plots.weights(crowded["weights"], ax=ax)
    assert assert_apart(figure)[1] == NAMES
