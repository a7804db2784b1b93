"""The stopping rule of a space of factors, as an Optuna callback."""

import logging
import math
from collections.abc import Sequence

import numpy as np
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from argbest.core.domain import distinct
from argbest.core.problem import Problem
from argbest.engine.verdict import likelihood
from argbest.errors import InputError
from argbest.exact import Number
from argbest.learners.factors import stopping_rule
from argbest.learners.factors.acquisition import View, outlook
from argbest.learners.factors.search import Surrogate
from argbest.optuna import other_samplers
from argbest.optuna.model import StudyModel, arms_of, is_steered, known_setting, minimizes, value_of
from argbest.optuna.space import Space

_log = logging.getLogger("argbest")
_TOO_FEW = "Too few settings have been tried to say."


class StopWhenSure:
    """Stops a study once its best trial is probably within `eps` of the best possible one.

    It works with any sampler, but the chance is calibrated only for the trials of `Sampler`.

    Args:
        eps: How far from the best value is still good, in the objective's units.
        delta: The chance of stopping at a worse trial that you accept.
        noise: "gaussian" fits the noise to the results. Give "none" if a setting always gives the
            same value.

    Attributes:
        chance_good: The latest chance that the best trial is good, or None if it is too early.
        guarantee: "modelled" once it is sure by a calibrated chance, and otherwise "none".
        statement: The latest finding, in words. At the stop it is logged, and kept as the study's
            user attribute "argbest".

    Examples:
        >>> import optuna
        >>> from argbest.optuna import Sampler
        >>> study, stop = optuna.create_study(sampler=Sampler(seed=0)), StopWhenSure(0.5, 0.1)
        >>> study.optimize(lambda t: t.suggest_float("x", -5, 5) ** 2, 100, callbacks=[stop])
        >>> len(study.trials) < 100, stop.guarantee
        (True, 'modelled')
    """

    def __init__(self, eps: Number, delta: Number = 0.05, *, noise: str = "gaussian") -> None:
        checked = Problem(["a", "b"], eps=eps, delta=delta, noise=noise)
        if not checked.eps or checked.relative_eps:
            raise InputError(f"eps must be a number above 0, not {eps!r}.", "eps")
        self._eps, self._model = checked.eps, StudyModel(0, delta=delta, noise=noise)
        self.chance_good: float | None = None
        self.guarantee, self.statement = "none", "No trial has been judged yet."

    def __call__(self, study: Study, trial: FrozenTrial) -> None:
        if self.is_sure(study):
            _log.warning("Stopping the study. %s", self.statement)
            study.set_user_attr("argbest", self.statement)
            study.stop()

    def is_sure(self, study: Study) -> bool:
        """Judge the finished trials, and tell whether to stop. This serves `ask` and `tell` too."""
        minimizes(study)
        with self._model.lock:
            trials = [t for t in study.get_trials(deepcopy=False) if t.state.is_finished()]
            space, self.chance_good, self.guarantee = self._model.space(trials), None, "none"
            if reason := too_early(space, trials):
                self.statement = reason
                return False
            learner = self._model.learner(study, trials, space, self._eps)
            return self._judge(learner, space, trials)

    def _judge(self, learner: Surrogate, space: Space, trials: Sequence[FrozenTrial]) -> bool:
        problem, (best, view) = learner.problem, against_best(learner, space, trials)
        evidence = stopping_rule.evidence(problem, view, learner.trials, learner.eps)
        if (doubts := learner.diagnostics()) or evidence is None:
            self.statement = _finding(doubts[0]) if doubts else _TOO_FEW
            return False
        risk, caveat = stopping_rule.risk(evidence, problem), _uncovered(problem, space, trials)
        if view.has_untried and not is_steered(trials):
            risk = other_samplers.corrected(risk, evidence.rivals, view.tally.means / learner.eps)
        is_sure = risk <= stopping_rule.threshold_for(problem)
        self.chance_good = 1 - risk
        self.guarantee = "modelled" if is_sure and not caveat else "none"
        basis = _finding(caveat or "The chance is a model's, calibrated on public experiments.")
        self.statement = (
            f"Trial {best.number} is {likelihood(1 - risk)} likely to be "
            f"{problem.question.goal(problem)}. {basis} It assumes that similar settings give "
            "similar values, and that trials which failed or were pruned were poor."
        )
        return is_sure


def against_best(
    learner: Surrogate, space: Space, trials: Sequence[FrozenTrial]
) -> tuple[FrozenTrial, View]:
    """Return the best trial and its rivals. Users take it, even if the model prefers another.

    The model has a made-up value for a trial that was pruned, so that is neither a rival nor a tie.
    """
    problem, view = learner.problem, learner.view()
    best = trials[int(np.nanargmax([problem.scale.inward(value_of(t)) for t in trials]))]
    places, valued = np.arange(len(view.pool)), [t for t in trials if not math.isnan(value_of(t))]
    chosen = places == arms_of([best], space, learner)[0]
    rivals = view.allowed & (~view.tried | np.isin(places, arms_of(valued, space, learner)))
    return best, view._replace(outlook=outlook(problem, view.posteriors, chosen, rivals))


def too_early(space: Space, trials: Sequence[FrozenTrial]) -> str | None:
    """Say why these trials cannot be judged yet, if they cannot."""
    if not space.parameters:
        return "No completed trial has a parameter that varies."
    settings = [known_setting(trial) for trial in trials]
    if branch := space.untried_branch(settings):
        return f"A value of {branch[0]!r} has not been tried, and it may have its own parameters."
    points = space.points(settings)
    valued = len(distinct(points[[not math.isnan(value_of(trial)) for trial in trials]]))
    fewest = stopping_rule.fewest_arms(len(space.parameters))
    is_spent = valued and len(distinct(points)) >= space.factors.size
    return None if is_spent or valued >= fewest else _TOO_FEW


def _finding(message: str) -> str:
    """Keep the first sentence. Any advice after it is for argbest's own studies."""
    return message.partition(". ")[0].rstrip(".") + "."


def _uncovered(problem: Problem, space: Space, trials: Sequence[FrozenTrial]) -> str | None:
    """Say why the chance is not calibrated for this study, if it is not."""
    if not is_steered(trials):
        return "The chance is not calibrated for trials that another sampler chose."
    if 4 * sum(trial.state == TrialState.PRUNED for trial in trials) > len(trials):
        return "The chance is not calibrated where over a quarter of the trials were pruned."
    if not space.is_regular:
        return (
            "The chance is not calibrated here, since a parameter's range varies, or no one other "
            "parameter explains which trials have it."
        )
    return stopping_rule.uncovered(problem)
