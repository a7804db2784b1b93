"""The model of factors, kept in step with an Optuna study's trials."""

import functools
import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.learners.factors.search import Surrogate
from argbest.optuna.space import Setting, Space, setting_of

PROPOSAL = "argbest:proposal"
"""The system attribute that holds what the sampler chose for a trial."""

_MOST = 600  # Results that the model holds: the best half, and then the latest.
_LATEST = 10
_PRUNED = 0.25  # The quantile of the completed values at which a pruned trial counts.


class StudyModel:
    """What it keeps between calls only saves time, so any worker may have its own."""

    def __init__(self, seed: int, **options: Any) -> None:
        """`options` are those of `Problem`, but for the direction."""
        self.seed, self.options = seed, options
        self.lock = threading.Lock()
        self._made_for: tuple[Space, float, bool] | None = None
        self._learner: Surrogate

    def __reduce__(self) -> Any:
        return functools.partial(StudyModel, **self.options), (self.seed,)

    def space(self, trials: Sequence[FrozenTrial]) -> Space:
        """Return the space that the completed trials reveal."""
        space = Space.of([trial for trial in trials if trial.state == TrialState.COMPLETE])
        return self._made_for[0] if self._made_for and self._made_for[0] == space else space

    def learner(
        self, study: Study, trials: Sequence[FrozenTrial], space: Space, eps: float
    ) -> Surrogate:
        """Return a search that knows these trials. Those still running are its pending ones."""
        minimize = minimizes(study)
        if self._made_for != (space, eps, minimize):
            problem = Problem(space.factors, eps=eps, minimize=minimize, **self.options)
            self._made_for, self._learner = (space, eps, minimize), Surrogate(problem, 0.0)
            self._learner.begin(np.random.default_rng(self.seed))
        learner, trials = self._learner, [trial for trial in trials if known_setting(trial)]
        ended = [trial for trial in trials if trial.state.is_finished()]
        rewards = learner.problem.scale.inward(np.array([value_of(trial) for trial in ended]))
        if not np.isnan(rewards).all():
            is_pruned = [trial.state == TrialState.PRUNED for trial in ended]
            rewards[is_pruned] = np.nanquantile(rewards, _PRUNED)
        kept = _thinned(rewards)
        ended = [ended[at] for at in kept]
        running = [trial for trial in trials if trial.state == TrialState.RUNNING]
        told, pending = (arms_of(some, space, learner) for some in (ended, running))
        counts_all = not is_steered(ended)  # Or another sampler's study could never be sure.
        own = [arm for arm, trial in zip(told, ended, strict=True) if counts_all or _is_own(trial)]
        learner.absorb(told, rewards[kept].tolist(), pending, own)
        return learner


def arms_of(trials: Sequence[FrozenTrial], space: Space, learner: Surrogate) -> list[int]:
    """Return the learner's number for what each trial tried."""
    return [*map(learner.roster.number, space.points([*map(known_setting, trials)]))]


def minimizes(study: Study) -> bool:
    """Tell whether lower values are better."""
    if len(study.directions) > 1:
        raise InputError(
            "argbest's sampler and callback take a study with one objective. For several, use "
            "find with `objective=`."
        )
    return study.direction == StudyDirection.MINIMIZE


def known_setting(trial: FrozenTrial) -> Setting:
    """Return a trial's parameters, with those that it was offered and did not get to ask for."""
    return trial.system_attrs.get(PROPOSAL, {}) | setting_of(trial)


def is_steered(trials: Sequence[FrozenTrial]) -> bool:
    """Tell whether argbest's sampler chose most of the latest trials."""
    return 2 * sum(map(_is_own, trials[-_LATEST:])) > len(trials[-_LATEST:])


def _is_own(trial: FrozenTrial) -> bool:
    return PROPOSAL in trial.system_attrs


def value_of(trial: FrozenTrial) -> float:
    """Return a trial's value, or NaN if it has no finite one or breaks a constraint."""
    if trial.state != TrialState.COMPLETE or any(x > 0 for x in trial.constraints.values()):
        return math.nan
    return trial.value if trial.value is not None and math.isfinite(trial.value) else math.nan


def _thinned(rewards: Any) -> list[int]:
    best = set(np.argsort(-rewards, kind="stable")[: _MOST // 2].tolist())
    rest = [at for at in range(len(rewards)) if at not in best]
    return sorted([*best, *rest[-_MOST // 2 :]])
