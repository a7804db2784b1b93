"""Draw overview.png, the README's picture, from a backtest of examples/models.csv.

    python docs/images/make_overview.py

It shows three of the lines that this command prints:

    argbest backtest examples/models.csv --scenario task --arm model --value accuracy \\
        --eps 1 --delta 0.1
"""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import argbest as ab

HERE = Path(__file__).parent
WAYS = {
    "best-on-average": ("Just pick the model that was best on average", "#8d949b"),
    "equal-allocation": ("Try all the models in turn, until 90% sure", "#8d949b"),
    "history": ("Let argbest choose each trial, until 90% sure", "#0072b2"),
}


def draw_table(ax: Axes, problem: ab.Problem) -> None:
    tasks, models = problem.table.shape
    ab.plots.heat_map(problem, ax=ax)
    ax.get_legend().remove()
    ax.set(xticks=[], ylabel=f"{tasks} past tasks")
    ax.set_xlabel(f"{models} models (dark: within {problem.eps:g} point of the best)")
    ax.set_title("No model is best on every task", loc="left", weight="bold", pad=10)


def draw_costs(ax: Axes, result: ab.Backtest) -> None:
    runs = {run.learner: run for run in result.results}
    for row, (learner, (words, colour)) in enumerate(WAYS.items()):
        run, ours = runs[learner], learner == "history"
        style = {"size": 11.5, "weight": "bold" if ours else "normal", "va": "center"}
        ax.text(0, row - 0.36, words, **style)
        ax.barh(row, run.mean_pulls, height=0.36, color=colour)
        outcome = f"{run.mean_pulls:.0f} trials, good {run.good_rate:.0%} of the time"
        place = {"xytext": (6 if run.mean_pulls else 0, 0), "textcoords": "offset points"}
        ink = colour if ours else "#4a525a"
        ax.annotate(outcome, (run.mean_pulls, row), color=ink, **place, **style)
    ax.set(xlim=(0, 2.05 * runs["equal-allocation"].mean_pulls), ylim=(2.4, -0.65))
    ax.set_axis_off()
    ax.set_title("Finding a good one for a new task", loc="left", weight="bold", pad=10)


def save(problem: ab.Problem, result: ab.Backtest) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.12)
    left, right = figure.subplots(1, 2, width_ratios=(2, 3), gridspec_kw={"wspace": 0.06})
    draw_table(left, problem)
    draw_costs(right, result)
    figure.savefig(image := io.BytesIO(), dpi=150)
    Image.open(image).convert("RGB").quantize(128).save(HERE / "overview.png", optimize=True)


def main() -> None:
    path = HERE.parents[1] / "examples" / "models.csv"
    table = ab.read_table(path, scenario="task", arm="model", value="accuracy")
    problem = ab.Problem(table, assume="history", eps=1, delta=0.1)
    result = ab.backtest(problem, learner=list(reversed(WAYS)), baselines=False)
    print(result)
    save(problem, result)


if __name__ == "__main__":
    main()
