"""How many pulls a problem will take, and how few anyone could hope for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from argbest.classes.arms import Ints
from argbest.classes.implicit import ImplicitClass
from argbest.classes.table import Table
from argbest.errors import InputError
from argbest.exact import to_count
from argbest.learners import registry
from argbest.learners.custom import Factory
from argbest.learners.protocol import Guarantee, Prepared
from argbest.measures import change_of_measure
from argbest.measures.floors import Bound, worst_case_floors
from argbest.measures.gamma import Volume, maximin_volume
from argbest.planning.choose import prepare, require_stopping
from argbest.planning.simulate import run_learner, warnings_about
from argbest.problem import Problem
from argbest.results import Result, columns, counted, figure, paragraph, percent
from argbest.simulation.jobs import MAX_RUNS
from argbest.simulation.laws import law_warnings
from argbest.simulation.seeds import to_seed
from argbest.simulation.summary import Summary

_CEILINGS = {
    "algorithm-1": "Hanneke & Wang, Theorem 2",
    "algorithm-1-lean": "Theorem 2, cheaper form",
    "algorithm-2": "Hanneke & Wang, Theorem 9",
    "winnow": "Theorem 2, in phases",
}
_USUAL_RUNS = 1000
_FLOOR_WORK = 2e8
_SIMULATION_WORK = 2e9
_IMPLICIT_DRAWS = 20_000


@dataclass(frozen=True)
class Pulls(Result):
    """Means over the same scenarios: the floor for any correct learner, and this one's pulls."""

    at_least: float | None
    expected: float | None
    q90: int | None
    rounds: float | None


@dataclass(frozen=True)
class Plan(Result):
    """What to expect of a problem before its first pull.

    `worth_trying` lists few arms that between them are good in every scenario, each with the
    share of scenarios where it is good.
    """

    scenarios: int | None
    arms: int | None
    learnable: bool | None
    gamma: float | None
    gamma_exact: Fraction | None
    worth_trying: list[dict[str, Any]]
    learner: str | None
    guarantee: Guarantee
    statement: str
    pulls: Pulls
    bounds: list[Bound]
    simulation: Summary | None
    warnings: list[str]
    _problem: Problem
    _volume: Volume | None

    def __str__(self) -> str:
        parts = [self.conclusion(), self.statement, self._about_class()]
        parts = [paragraph(part) for part in parts if part]
        if self.worth_trying:
            shown = self.worth_trying[:15]
            lines = [(entry["arm"], percent(entry["good_in"])) for entry in shown]
            more = len(self.worth_trying) - len(shown)
            parts += [
                "Arms worth trying (in every scenario, one of these is good):\n"
                + columns(["arm", "good in"], lines)
                + (f"\n  and {more:,} more (see --json)" if more else "")
            ]
        if self.bounds:
            rows = [
                (
                    "at least" if bound.side == "lower" else "at most",
                    figure(bound.pulls),
                    bound.of.removesuffix(" pulls"),
                    bound.learner or "any",
                    bound.name,
                    bound.noise,
                )
                for bound in self.bounds
            ]
            header = ["", "pulls", "of", "learner", "source", "noise"]
            parts.append("Bounds:\n" + columns(header, rows, align="<><<<<"))
        return "\n\n".join(parts)

    def conclusion(self) -> str:
        """Say in a sentence or two what the search will cost."""
        if self.learnable is False:
            return "Not learnable: no number of pulls is enough for every member of this class."
        pulls, run = self.pulls, self.simulation
        if self.learnable is None:
            return "Undecided: no known sampler covers this class, but that does not rule it out."
        if run is None:
            for bound in self.bounds:
                if bound.learner == self.learner:
                    return f"The learner {self.learner} needs at most {figure(bound.pulls)} pulls."
            return f"The learner {self.learner} serves this class."
        rounds = f" in {figure(pulls.rounds)} rounds" if self._problem.batch > 1 else ""
        floor = (
            f" No method with this guarantee can average fewer than {figure(pulls.at_least)}."
            if pulls.at_least
            else ""
        )
        about = "over" if run.unfinished else "about"
        return (
            f"Expect {about} {figure(pulls.expected)} pulls{rounds} "
            f"with the learner {self.learner}; nine times in ten, {figure(pulls.q90)} or fewer."
            f"{floor} (From {counted(run.runs, 'run')} simulating {run.law}.)"
        )

    def _about_class(self) -> str:
        counts = [(self.scenarios, "scenario"), (self.arms, "arm")]
        size = ", ".join(counted(count, noun) for count, noun in counts if count)
        if self._volume is None:
            return f"{size}."
        meaning = self._volume.reason or (
            "With no pulls at all, that is the best chance of a good arm that can be promised "
            "in every scenario."
        )
        return f"{size}{'; ' * bool(size)}{self._volume.headline()}. {meaning}"


def plan(
    problem: Problem,
    *,
    learner: str | Factory | None = None,
    runs: int | None = None,
    law: str | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Plan:
    """Say how many pulls to expect, how few are possible, and what the guarantee assumes.

    The expected pulls are simulated with the rows as the truth in turn. A table too large for
    that is sampled, and a warning says so.
    """
    seed = to_seed(seed)
    table = problem.source if isinstance(problem.source, Table) else None
    complete = table is None or not np.isnan(table.means).any()
    volume = maximin_volume(problem) if complete else None
    require_stopping(learner)
    learnable = _learnable(problem, volume, learner)
    prepared = prepare(problem, learner, seed=seed) if learnable else None
    summary, at_least, bounds = None, None, []
    warnings: list[str] = []
    if volume and problem.kind in ("table", "implicit"):
        bounds = worst_case_floors(problem, volume.upper)
    if isinstance(problem.source, ImplicitClass) and prepared is not None:
        summary, warnings = _simulate_implicit(prepared, problem, runs, progress, seed, law)
    if table is not None and prepared is not None:
        rows = _sample_rows(table, seed)
        options: dict[str, Any] = {"seed": seed, "law": law, "rows": rows}
        runs = _affordable_runs(prepared, problem, options) if runs is None else runs
        runs = to_count(runs, "The number of runs", most=MAX_RUNS)
        summary = run_learner(prepared, problem, runs, progress=progress, **options)
        rows = rows[:runs]
        warnings = warnings_about(summary) + law_warnings(problem, law)
        if len(rows) < len(table.scenarios):
            warnings.append(f"The expected pulls are for {len(rows):,} scenarios drawn at random.")
        if problem.kind == "table" and problem.noise.kind in change_of_measure.NOISES:
            at_least = float(np.mean([change_of_measure.scenario_floor(problem, r) for r in rows]))
            noise = str(problem.noise)
            bounds.append(
                Bound("change of measure", "lower", "expected pulls", None, at_least, noise)
            )
    guarantee = prepared.guarantee if prepared else "none"
    return Plan(
        scenarios=None if table is None else len(table.scenarios),
        arms=None if problem.kind == "implicit" else len(problem.arms),
        learnable=learnable,
        gamma=volume.value if volume else None,
        gamma_exact=volume.exact if volume else None,
        worth_trying=_worth_trying(problem, volume),
        learner=prepared.name if prepared else None,
        guarantee=guarantee,
        statement=problem.promise(guarantee) if prepared else "",
        pulls=Pulls(
            at_least,
            summary.mean_pulls if summary else None,
            summary.pull_quantiles["q90"] if summary else None,
            summary.mean_rounds if summary else None,
        ),
        bounds=bounds + _ceilings(problem),
        simulation=summary,
        warnings=warnings,
        _problem=problem,
        _volume=volume,
    )


def _learnable(problem: Problem, volume: Volume | None, learner: object) -> bool | None:
    """Apply Theorem 1. It is silent without noise, and a sampler's poor coverage shows nothing."""
    source = problem.source
    if volume is None or volume.lower > 0 or not isinstance(source, ImplicitClass):
        return True
    if volume.upper == 0 and (problem.noise.kind != "none" or source.hopeless_without_noise):
        return False
    return True if learner or source.learner else None


def _simulate_implicit(
    prepared: Prepared,
    problem: Problem,
    runs: int | None,
    progress: bool | None,
    seed: int,
    law: str | None,
) -> tuple[Summary | None, list[str]]:
    """Simulate on scenarios that the class draws, if it can and the work is small."""
    if runs is None:
        draws = getattr(prepared.learner, "draws", 200) * (
            1 + 20 * (problem.noise.kind == "variance")
        )
        if not (runs := min(200, _IMPLICIT_DRAWS // draws)):
            return None, ["This is too large to simulate unasked. Give a number of runs."]
    runs = to_count(runs, "The number of runs", most=MAX_RUNS)
    law_notes = law_warnings(problem, law)
    try:
        summary = run_learner(prepared, problem, runs, progress=progress, seed=seed, law=law)
    except InputError as error:
        return None, [f"Nothing was simulated. {error}"]
    return summary, warnings_about(summary) + law_notes


def _sample_rows(table: Table, seed: int) -> Ints:
    """Return the rows in random order: all of them, or as many as floors can be afforded for."""
    count = int(np.clip(_FLOOR_WORK / table.means.size, 12, _USUAL_RUNS // 2))
    return np.random.default_rng(seed).permutation(len(table.scenarios))[:count]


def _affordable_runs(prepared: Prepared, problem: Problem, options: dict[str, Any]) -> int:
    """Choose whole turns through the rows, by a pilot's pulls so that the clock plays no part."""
    rows = len(options["rows"])
    pilot = run_learner(prepared, problem, 4, progress=False, **options)
    work = (1 + pilot.mean_pulls) * (problem.table.means.size + 100)
    runs = int(np.clip(_SIMULATION_WORK / work, 12, _USUAL_RUNS))
    return runs if runs < rows else -(-runs // rows) * rows


def _ceilings(problem: Problem) -> list[Bound]:
    bounds = []
    for learner, source in _CEILINGS.items():
        if learner == "algorithm-2" and problem.noise.kind != "variance":
            continue
        try:
            prepared = registry.build(learner, problem)
        except InputError:  # It does not serve this problem.
            continue
        if prepared.guarantee == "proven" and prepared.budget is not None:
            noise = str(problem.noise)
            bounds.append(
                Bound(source, "upper", "worst-case pulls", learner, prepared.budget, noise)
            )
    return bounds


def _worth_trying(problem: Problem, volume: Volume | None) -> list[dict[str, Any]]:
    if volume is None or not volume.arms:
        return []
    shares = dict(zip(problem.arms, problem.good.mean(axis=0).tolist(), strict=True))
    ranked = sorted(volume.arms, key=lambda arm: -shares[arm])
    return [{"arm": arm, "good_in": shares[arm]} for arm in ranked]
