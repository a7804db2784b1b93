"""The search and its chance at a real bench: offsets between rounds, per-round factors, and blocks.

    python benchmarks/benches.py FOLDER [--runs 4] [--kinds offsets,blocks]

Every search has rounds of eight and a delta of 0.1. The chance was fitted to none of these kinds.
"""

import argparse
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import surfaces
from spaces import Space, read_spaces

import argbest as ab
from argbest.core.domain import Domain
from argbest.learners.factors.surrogate import prepare

ROUNDS, MOST_ROUNDS, BATCH = 6, 25, 8
NOISE, OFFSET = 2 / 3, 2  # As sds, over eps.
BINS = (0.5, 0.85)


class Case(NamedTuple):
    problem: ab.Problem
    mean: Callable[[np.ndarray, int | None], float]
    """At a point, on a block or with None on average. Larger is better."""
    best: float
    noise: float = NOISE
    offset: float = 0


def on_surfaces(seed: int, *, offset: float = 0, per_round: bool = False) -> Iterator[Case]:
    for name in surfaces.SHAPES:
        surface = surfaces.made_up(name, seed)
        if len(surface.factors) > 1:
            options = {"eps": surface.eps, "per_round": ["x0"] * per_round}
            problem = _problem(ab.Factors(surface.factors), noise="gaussian", **options)
            mean = functools.partial(lambda own, point, _: own.heights(point[None])[0], surface)
            yield Case(problem, mean, surface.best, offset=offset)


def blocks_on_surfaces(seed: int) -> Iterator[Case]:
    """A surface's four catalysts, which shift and lower it, serve as the blocks."""
    for name in surfaces.SHAPES:
        whole = surfaces.made_up(name, 2 * seed + 1)
        *ranges, blocks = whole.factors.items()

        def heights(points: np.ndarray, block: int | None = None, whole=whole) -> np.ndarray:
            levels = range(4) if block is None else [block]
            placed = [np.column_stack([points, np.full(len(points), at)]) for at in levels]
            return np.mean([whole.heights(each) for each in placed], axis=0)

        average = surfaces.Surface.of(dict(ranges), heights)
        options = {"eps": average.eps, "noise": "gaussian", "blocks": blocks[1]}
        mean = functools.partial(lambda own, point, block: own(point[None], block)[0], heights)
        yield Case(_problem(ab.Factors(dict(ranges)), **options), mean, average.best)


@functools.cache
def blocks_on_spaces(spaces: tuple[Space, ...]) -> list[Case]:
    """The first factor of 3 to 25 named levels is the block, if enough arms meet all its levels."""
    cases = []
    for space in spaces:
        whole = space.problem()
        points, values = whole.factors.points, whole.scaled_means()[0]
        for at, factor in enumerate(whole.factors.factors):
            if factor.numbers is not None or not 3 <= len(factor.levels) <= 25:
                continue
            rest, arms = np.unique(np.delete(points, at, axis=1), axis=0, return_inverse=True)
            cells = np.full((len(rest), len(factor.levels)), np.nan)
            cells[arms.ravel(), points[:, at].astype(int)] = values
            if (full := ~np.isnan(cells).any(axis=1)).sum() >= 40:
                others = [other for other in whole.factors.factors if other is not factor]
                cases.append(_measured(others, rest[full], cells[full]))
                break
    return cases


def _measured(factors: list, points: np.ndarray, cells: np.ndarray) -> Case:
    space, averages = ab.Factors.assemble(Domain(tuple(factors)), points), cells.mean(axis=1)
    eps = (averages.max() - np.median(averages)) / 10

    def mean(point: np.ndarray, block: int | None) -> float:
        own = cells[space.number_of(point)]
        return own.mean() if block is None else own[block]

    problem = _problem(space, eps=eps, noise="none", blocks=range(cells.shape[1]))
    return Case(problem, mean, averages.max(), noise=0)


def _problem(space: ab.Factors, **options: object) -> ab.Problem:
    return ab.Problem(space, delta=0.1, batch=BATCH, **options)


def search(case: Case, rng: np.random.Generator) -> tuple[list[tuple[float, bool]], bool]:
    """Return each round's stated chance and whether the leader was good, and whether it stopped."""
    problem, learner, rounds = case.problem, prepare(case.problem).learner, []
    learner.begin(rng)
    while learner.verdict() < 0 and len(rounds) < MOST_ROUNDS:
        asked, offset = [], rng.normal(0, case.offset * problem.eps)
        while len(asked) < BATCH and (chosen := learner.select(rng))[1]:
            asked.append((chosen[0], learner.reserve(*chosen)))
        for arm, block in asked:
            mean = case.mean(learner.roster.points[arm], block) + offset
            learner.observe(
                arm, problem.scale.inward(rng.normal(mean, case.noise * problem.eps)), 1
            )
        gap = case.best - case.mean(learner.roster.points[learner.leader()], None)
        rounds.append((learner.chance() or np.nan, gap <= problem.eps))
    return rounds, learner.verdict() >= 0


def report(name: str, runs: list[tuple[list[tuple[float, bool]], bool]]) -> None:
    good = np.mean([rounds[:ROUNDS][-1][1] for rounds, _ in runs])
    stated, true = np.array([each for rounds, _ in runs for each in rounds]).T
    places = np.where(np.isnan(stated), -1, np.digitize(stated, BINS))
    bins = [
        f"{stated[places == at].mean():.0%} / {true[places == at].mean():.0%}" for at in range(3)
    ]
    ends = [rounds[-1][1] for rounds, has_stopped in runs if has_stopped]
    trials = BATCH * np.median([len(rounds) for rounds, _ in runs])
    verdicts = f"{sum(ends)} of {len(ends)} | {trials:.0f}"
    print(f"| {name} | {len(runs)} | {good:.0%} | {' | '.join(bins)} | {verdicts} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=4, help="for each surface or space")
    parser.add_argument("--kinds", default="plain,offsets,per-round,blocks,measured-blocks")
    given = parser.parse_args()
    kinds = {
        "plain": on_surfaces,
        "offsets": functools.partial(on_surfaces, offset=OFFSET),
        "per-round": functools.partial(on_surfaces, per_round=True),
        "blocks": blocks_on_surfaces,
        "measured-blocks": lambda _: blocks_on_spaces(tuple(read_spaces(given.folder))),
    }
    for name in given.kinds.split(","):
        cases = [(seed, case) for seed in range(given.runs) for case in kinds[name](seed)]
        report(
            name, [search(case, np.random.default_rng(at)) for at, (_, case) in enumerate(cases)]
        )


if __name__ == "__main__":
    main()
