"""What a search has learned of its space: the best arms, each level's effect, and how well."""

from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.exclusions import column_of
from argbest.core.factor import Factor
from argbest.core.factors import Factors
from argbest.core.pareto import short_list
from argbest.learners.factors import pools
from argbest.learners.factors.front_search import FrontSearch
from argbest.learners.factors.prediction import Predictor
from argbest.learners.factors.search import Surrogate
from argbest.results import confidence

FEWEST_RESULTS = 3
_PREDICTED = 10
_SAMPLE = 3000  # Arms of a space with no list, to average over.
_JOINT = 600  # Of those, the most whose covariances give the effects' error bars.
_STRETCHES = 5  # That a range is cut into.
_STEPS = 41  # Along a range, in a section.
_MAPPED = 5  # The factors among which two to map are sought.
_ROOMY = 0.25  # The share of a map that must be allowed.


class Insight:
    """All in the user's units. The lists and mappings are as `Status` has them."""

    def __init__(self, learner: Surrogate) -> None:
        self.space, view = learner.roster.space, learner.view()
        names = [outcome.name for outcome in learner.trials.outcomes]
        self.predictors = {name: Predictor(learner, names.index(name)) for name in names}
        self.reward = self.predictors[names[0]]
        self.confidence = confidence(self.reward.delta)
        self._sign = -1 if learner.problem.minimize else 1
        may_be_best = view.allowed & (view.is_round | view.tried)
        self.known = [aim for aim in learner.problem.question.objectives if aim.is_known]
        """The objectives that need no model."""
        self._frontier = learner.frontier() if isinstance(learner, FrontSearch) else None
        if self._frontier is not None:
            may_be_best &= self._frontier.seems_to_meet & (self._frontier.weight > 0.5)
        else:
            for margin in view.posteriors[1:]:  # Only arms that seem to meet the limits count.
                may_be_best &= margin.means >= 0
        self._pool, self._may_be_best = view.pool, may_be_best
        ranked = view.tally.arms[np.argsort(-view.posteriors[0].means[view.tally.arms])]
        self.leader: Floats = view.pool[[*view.outlook.answer, *ranked][0]]
        """The point of the answer's first arm, or with no answer, of the best tried one."""

    def predict(self, points: Floats) -> list[dict[str, Any]]:
        """Return each point's arm, with an estimate and intervals for each outcome."""
        reward, *others = (_predicted(each, points) for each in self.predictors.values())
        named = list(zip([*self.predictors][1:], others, strict=True))
        named += [(aim.name, self._known(aim, points)) for aim in self.known]
        return [
            {"arm": self.space.arm_at(point), **reward[at]}
            | ({"outcomes": {name: own[at] for name, own in named}} if named else {})
            for at, point in enumerate(points)
        ]

    def best(self) -> list[dict[str, Any]]:
        """Predict the arms that the model expects the most of, leaving out near-copies.

        For a front, those are spread along the front of its estimates.
        """
        if (frontier := self._frontier) is not None:
            front = short_list(np.where(self._may_be_best, frontier.values, np.nan), frontier.eps)
            front = front[np.argsort(-frontier.values[0, front], kind="stable")]
            spread = np.linspace(0, len(front) - 1, min(len(front), _PREDICTED)).round()
            return self.predict(self._pool[front[spread.astype(np.intp)]])
        left = self._pool[self._may_be_best]
        order = np.argsort(-self._sign * self.reward(left).estimates, kind="stable")
        left, found = left[order], left[:0]
        while len(left) and len(found) < _PREDICTED:
            found = np.vstack([found, left[0]])
            left = left[~pools.near_copies(self.space, left, left[0])]
        return self.predict(found)

    def _known(self, aim: Any, points: Floats) -> list[dict[str, Any]]:
        arms = [*map(self.space.number_of, points)]
        values = aim.at(self.space, points) if aim.terms else aim.values[arms]
        return [
            {"estimate": x, "interval": (x, x), "trial_interval": (x, x)} for x in values.tolist()
        ]

    @cached_property
    def effects(self) -> list[dict[str, Any]]:
        """Those on the reward."""
        return self.effects_on(self.reward)

    def effects_on(self, outcome: Predictor) -> list[dict[str, Any]]:
        """Return each level's average prediction less the overall one, by factor."""
        space, rng = self.space, np.random.default_rng(0)
        points = space.points[space.open] if space.is_listed else space.sample(rng, _SAMPLE)
        estimates, _, _, sds = outcome(points := rng.permutation(points))
        centred = estimates - estimates.mean()
        total = centred @ centred if np.ptp(estimates) > 1e-9 * np.abs(estimates).max() else np.inf
        cuts = [levels_of(space, column, points) for column in range(len(space.factors))]
        found = []
        for factor, (levels, groups), errors in zip(
            space.factors, cuts, self._errors(outcome, points, cuts), strict=True
        ):
            if not (exists := groups >= 0).any():
                continue
            groups, own = groups[exists], centred[exists] - centred[exists].mean()
            counts = np.bincount(groups)
            effects = np.bincount(groups, own) / counts
            # This bound serves a level that is too rare to be among the joint arms.
            errors = np.fmin(errors, np.bincount(groups, sds[exists]) / counts + sds[exists].mean())
            if not space.is_listed:
                errors = np.sqrt(errors**2 + np.var(own - effects[groups]) / counts)
            reaches = (self.reward.reach * errors).tolist()
            lines = [
                {"level": level, "effect": effect, "interval": (effect - reach, effect + reach)}
                for level, effect, reach in zip(levels, effects.tolist(), reaches, strict=True)
            ]
            importance = float(counts @ effects**2 / total)
            found.append({"name": factor.name, "importance": importance, "levels": lines})
        return sorted(found, key=lambda factor: -factor["importance"])

    def _errors(
        self, outcome: Predictor, points: Floats, cuts: list[tuple[list[Any], Ints]]
    ) -> list[Floats]:
        """Return the sds of each factor's effects, from the covariances of the first points."""
        weights = []
        for levels, groups in cuts:
            marks = np.arange(len(levels))[:, None] == groups[:_JOINT]
            with np.errstate(invalid="ignore"):
                weights.append(marks / marks.sum(axis=1)[:, None] - marks.sum(axis=0) / marks.sum())
        sds = outcome.sds_of(np.vstack(weights), points[:_JOINT])
        return np.split(sds, np.cumsum([len(own) for own in weights])[:-1])

    def section(self, columns: list[int]) -> tuple[list[Floats], Floats, Bools]:
        """Vary some factors from the leader's setting, on a grid.

        The rest of a mixture makes up its total. Returns each factor's entries, the grid's points,
        and which of those may be tried.
        """
        axes = [_entries(self.space.factors[column]) for column in columns]
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(columns))
        points = np.tile(self.leader, (len(grid), 1))
        points[:, columns] = grid
        if any(np.isfinite(each.high - each.low) for each in self.space.domain.constraints):
            points = self.space.domain.project(points, columns)
        points = self.space.domain.canonical(points)
        exist = ~self.space.domain.absent(points)[:, columns].any(axis=1)
        return axes, points, self.space.allows(points) & exist

    @cached_property
    def varying(self) -> list[int]:
        """The places of the factors that can move from the leader's, most important first."""
        columns = [column_of(self.space.factors, factor["name"]) for factor in self.effects]
        return [column for column in columns if self.section([column])[2].sum() > 1]

    @cached_property
    def pair(self) -> list[int]:
        """Two of those to map, if any: ranges first, and not so tied that few points are left."""
        usual = sorted(self.varying, key=lambda column: not self.space.factors[column].is_range)
        pairs = map(list, combinations(usual[:_MAPPED], 2))
        return next((pair for pair in pairs if self.section(pair)[2].mean() > _ROOMY), [])


def _predicted(predictor: Predictor, points: Floats) -> list[dict[str, Any]]:
    columns = *predictor(points)[:3], *predictor(points, of_a_trial=True)[1:3]
    return [
        {"estimate": estimate, "interval": (low, high), "trial_interval": tuple(ends)}
        for estimate, low, high, *ends in np.column_stack(columns).tolist()
    ]


def levels_of(space: Factors, column: int, points: Floats) -> tuple[list[Any], Ints]:
    """Return the levels or stretches of a factor that these points have, and each point's place.

    That is -1 where the factor does not exist.
    """
    factor, exists = space.factors[column], ~space.domain.absent(points)[:, column]
    entries, groups = points[exists, column], np.full(len(points), -1)
    if factor.is_range and factor.count > 2 * _STRETCHES:
        stretches = np.minimum(factor.unit(entries) * _STRETCHES, _STRETCHES - 1)
        present, groups[exists] = np.unique(stretches.astype(np.intp), return_inverse=True)
        edges = factor.along(np.linspace(0, 1, _STRETCHES + 1))
        digits = 3 + max(0, int(np.log10(np.abs(edges).max() / np.ptp(edges))))
        ends = [f"{float(f'{edge:.{digits}g}'):.12g}" for edge in edges]
        return [f"{ends[at]} to {ends[at + 1]}" for at in present], groups
    present, groups[exists] = np.unique(entries, return_inverse=True)
    return [*map(factor.value, present)], groups


def _entries(factor: Factor) -> Floats:
    if factor.is_range:
        return np.unique(factor.along(np.linspace(0, 1, _STEPS)))
    levels = np.array(factor.open_levels, dtype=np.float64)
    return levels[np.argsort(factor.unit(levels))]
