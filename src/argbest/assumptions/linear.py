"""Means that are linear in the arms' features."""

from collections.abc import Iterator

import numpy as np

from argbest.assumptions.shape import Shape, allowance
from argbest.core.arms import Floats, span
from argbest.core.problem import Problem
from argbest.core.sample import Estimates


class Linear(Shape):
    """The model has a constant term, unless the problem says otherwise."""

    form = "linear"

    def premise(self, problem: Problem) -> str:
        return "the true means are linear in the options' features"

    def rivals(self, problem: Problem, means: Floats, eps: float, high: float) -> Iterator[Floats]:
        from argbest.solvers.change_of_measure import tilts

        return tilts(problem, means, eps)

    def distances(self, problem: Problem, means: Floats, enough: Floats) -> Floats:
        """Least squares brackets the distance, and a linear program settles the cases between."""
        from argbest.solvers.lp import Program

        points = span(problem.features, intercept=problem.intercept)
        residuals = means - (means @ points) @ points.T / len(points)
        distances = np.abs(residuals).max(axis=1)
        unsure = (distances > enough) & (np.sqrt(np.mean(residuals**2, axis=1)) <= enough)
        unsure[np.argmax(distances)] |= distances.max() > enough[np.argmax(distances)]
        sides = np.block(
            [[points, np.ones((len(points), 1))], [-points, np.ones((len(points), 1))]]
        )
        for row in np.flatnonzero(unsure):
            program = Program(np.r_[np.zeros(points.shape[1]), 1.0], lower=-np.inf)
            program.add_rows(sides, lower=np.r_[residuals[row], -residuals[row]] / distances[row])
            program.optimize()
            distances[row] *= program.x[-1]
        return distances

    def plausible_means(
        self, problem: Problem, found: Estimates, errors: Floats, rng: np.random.Generator
    ) -> Floats | None:
        if not (tried := found.trials > 0).any():
            return None
        points, seen = span(problem.features, intercept=problem.intercept), found.mean[tried]
        scaled = rng.normal(seen / errors[tried])
        return points @ np.linalg.lstsq(points[tried] / errors[tried, None], scaled)[0]

    def contradiction(self, problem: Problem, found: Estimates) -> str | None:
        """The residuals of a fit are a contrast that is 0 for all linear means."""
        known = np.isfinite(found.high - found.low) & (found.trials > 0)
        if np.count_nonzero(known) < 2:
            return None
        points = span(problem.features[known], intercept=problem.intercept)
        centres = (found.low[known] + found.high[known]) / 2
        radii = found.high[known] - centres + allowance(problem, found) + 1e-100
        scaled, target = points / radii[:, None], centres / radii
        residuals = target - scaled @ np.linalg.lstsq(scaled, target)[0]
        if residuals @ residuals <= np.abs(residuals).sum():
            return None
        arm = problem.arms[np.flatnonzero(known)[np.abs(residuals).argmax()]]
        return f"No linear model agrees with the results; {arm} is the furthest from a fit."

    def tied_means(self, problem: Problem, tie: Floats) -> Floats:
        """Without an intercept a tie may be impossible, other than at 0."""
        if problem.intercept or not tie.any():
            return tie
        points, (low, high) = (
            span(problem.features, intercept=False),
            problem.noise.bounds or (0, 0),
        )
        nearest = points @ (points.T @ tie) / len(tie)
        if np.allclose(nearest, tie, rtol=1e-9, atol=0):
            return tie
        inside = low <= nearest.min() and nearest.max() <= high
        return nearest if inside and not low < 0 < high else 0 * tie
