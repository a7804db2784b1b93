"""What the votes of a pairwise experiment show."""

import math
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from argbest.core.arms import Bools, Floats, Ints
from argbest.core.pairs import all_sides
from argbest.core.sample import Estimates
from argbest.core.votes import Ballots
from argbest.engine.verdict import Ruling
from argbest.experiment.assessment import Assessment
from argbest.experiment.forecast import Forecast, forecast
from argbest.experiment.ledger import FAILED
from argbest.experiment.status import ArmStatus, Status
from argbest.experiment.vote_status import VotedArm, VoteStatus
from argbest.inference import bradley_terry
from argbest.inference.vote_checks import has_uneven_sides, on_even_sides
from argbest.inference.win_rates import SCORES, average, both_sides, is_above, tally_by_side
from argbest.learners.votes.matchups import Matchups
from argbest.results import confidence, percent

_UNEVEN = "The sides were not drawn at random, so the win rates include any bias for one side."
_BY_SIDE = (
    "Such a bias could explain the answer. Collect votes with the sides swapped. If the log's "
    "columns are not the sides that voters saw, swap them on a random half of its lines."
)
_BY_FAILURE = (
    "The answer rests on failed trials, which count as ties. Correct them with real votes."
)
_CLEAR = 3.1  # Standard errors, past which a bias for one side is more than chance.


class VoteAssessment(Assessment):
    """The table of trials holds pairs, and everything that is reported is about their arms."""

    comparison = None

    @cached_property
    def ballots(self) -> Ballots:
        """The votes that count."""
        left, right = all_sides(len(self.problem.arms))[:, self.arms]
        return Ballots(left, right, self.rewards)

    @cached_property
    def by_side(self) -> Floats:
        """Their tally, with the left arm first."""
        return tally_by_side(self.ballots, len(self.problem.arms))

    @cached_property
    def tally(self) -> Floats:
        """The tally of the independent results."""
        return both_sides(self.by_side)

    @property
    def matchups(self) -> Matchups:
        """What the question needs of each pair."""
        return self._learner.matchups

    @property
    def _learner(self) -> Any:
        return self.experiment.policy().judge.learner

    @cached_property
    def votes(self) -> Ints:
        """How many each pair has."""
        return np.rint(both_sides(self.by_side).sum(axis=2)).astype(np.int64)

    def counts(self) -> Ints:
        return self.votes.sum(axis=1)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The ends of each win rate's interval."""
        return self.matchups.bounds(self.tally)

    @cached_property
    def fit(self) -> tuple[Floats, Floats]:
        """The Bradley-Terry scores, and their covariance by the model."""
        return bradley_terry.fitted(both_sides(self.by_side) @ SCORES)

    @cached_property
    def rates(self) -> Floats:
        """Each pair's win rate, or the model's if it has not met."""
        return np.where(self.votes > 0, average(self.tally), bradley_terry.predicted(self.fit[0]))

    def field_bounds(self) -> tuple[Any, Any]:
        """Bound each average win rate directly, if the votes allow that."""
        return self._learner.bounds() if self._is_shortlist else (0.0, 1.0)

    @property
    def _is_shortlist(self) -> bool:
        return "top" in self.problem.question.stored()

    @cached_property
    def estimates(self) -> Estimates:
        """The average win rates, against the arms that are still in the problem."""
        field = self.matchups.active & ~np.eye(len(self.votes), dtype=np.bool_)
        sizes = np.maximum(field.sum(axis=1), 1)
        mean, low, high = ((own * field).sum(axis=1) / sizes for own in (self.rates, *self.bounds))
        below, above = self.field_bounds()
        low, high = np.maximum(low, below), np.minimum(high, above)
        return Estimates(self.counts(), np.clip(mean, low, high), mean * np.nan, low, high)

    def beats(self) -> Bools:
        """Ranks go by the average win rate."""
        found = self.estimates
        return (found.low[:, None] > found.high) & (not self._faults)

    @property
    def proof(self) -> Floats:
        """The tally as it stood when a cycle was found."""
        return self._learner.tally

    @cached_property
    def cycle(self) -> list[int]:
        """Arms of which each beats the next, if that ended the search."""
        is_over = self.answer.state == "misfit"
        return self.matchups.cycle(self.proof) if is_over else []

    @cached_property
    def ruling(self) -> Ruling:
        ruling = super().ruling
        ruling = ruling._replace(warnings=[*ruling.warnings, *self._side_warnings()])
        if not (cycle := self.cycle):
            return ruling
        names, rates = self.problem.arms, average(self.proof)
        links = [
            f"{names[one]} beats {names[other]} in {percent(rates[one, other])}"
            for one, other in zip(cycle, np.roll(cycle, -1), strict=True)
        ]
        least = self.matchups.bounds(self.proof)[0].max(axis=0)[self.matchups.active].min()
        so = "so none is good"
        if not self.matchups.beats(self.proof)[:, self.matchups.active].any(axis=0).all():
            so = "which is too close to the margin to tell whether one is good. Try a larger `eps=`"
        strongest = int(np.argmax(np.where(self.matchups.active, self.estimates.mean, -1)))
        return ruling._replace(
            statement=f"With {confidence(self.problem.delta)} confidence every option loses to "
            f"another in over {math.floor(1000 * least) / 10:g}% of their votes, {so}. So far, "
            f"{', '.join(links[:-1])}, and {links[-1]}. The best guess has the best average win "
            "rate. To be sure of that, ask with `top=1`.",
            answer=ruling.answer._replace(arms=(strongest,)),
        )

    def faults(self) -> list[str]:
        """A side or failed trials may have helped an option, or later votes may refute it."""
        if self.is_uneven and (favoured := self.favoured_side()):
            return [f"{favoured} {_UNEVEN}"]
        if self.answer.state != "certified":
            return []
        if self._rests_on_failures():
            return [_BY_FAILURE]
        if self._is_shortlist:
            return [f"{_UNEVEN} {_BY_SIDE}"] * self.is_uneven
        arm, names, matchups = self.answer.arms[0], self.problem.arms, self.matchups
        if (beaten := matchups.beats(self.tally)[:, arm]).any():
            return [f"The votes now show that {names[beaten.argmax()]} beats {names[arm]}."]
        won = is_above(on_even_sides(self.by_side), matchups.bars, matchups.risk / len(names))
        return [f"{_UNEVEN} {_BY_SIDE}"] * (
            self.is_uneven and not won[arm, matchups.needs[arm]].all()
        )

    def _rests_on_failures(self) -> bool:
        """Tell whether the answer would look wrong, had each failed trial gone against it."""
        failed = np.array(self.ledger.status)[self.evidence.trials()] == FAILED
        if not failed.any():
            return False
        arms, matchups, shifts = self.answer.arms, self.matchups, np.zeros(self.votes.shape)
        np.add.at(shifts, (self.ballots.left[failed], self.ballots.right[failed]), 0.5)
        shifts = (shifts + shifts.T) / np.maximum(self.votes, 1) * matchups.needs
        if not self._is_shortlist:
            return bool(np.any((self.rates - shifts < matchups.bars)[arms[0], shifts[arms[0]] > 0]))
        mean, shift = self.estimates.mean, shifts.sum(axis=1) / (matchups.active.sum() - 1)
        found = self.estimates._replace(low=mean - shift, high=(mean + shift) * matchups.active)
        return self.problem.question.shortfall(self.problem, found, arms) > self.problem.eps

    @property
    def _base(self) -> int | None:
        """The arm with which the others are compared head to head."""
        control = self.problem.question.control
        return self.ruling.answer.arm if control is None else control

    def least_rates(self, arm: int) -> Floats:
        """Bound one arm's win rates from below, as tightly as its proof may."""
        return self.bounds[0][arm]

    def _shortfall(self) -> float:
        arms, base, active = self.ruling.answer.arms, self._base, self.matchups.active
        if base is None or not self.has_results:
            return math.inf
        if self._is_shortlist:
            found = self.estimates._replace(high=self.estimates.high * active)
            return self.problem.question.shortfall(self.problem, found, arms)
        least = float(self.least_rates(base)[self.matchups.needs[base]].min(initial=0.5))
        return 0.5 - least if least else math.inf

    def ruled_out(self) -> tuple[set[int], list[int]]:
        out = self.matchups.beats(self.tally).any(axis=0) & (not self._faults)
        if self._is_shortlist:
            out = self.beats()[self.matchups.active].sum(axis=0) >= self.problem.question.count
        return set(np.flatnonzero(out).tolist()) - set(self.ruling.answer.arms), []

    def outlook(self) -> Forecast | None:
        if self.answer.state != "running" or not self.has_results:
            return None
        pairs = tuple(all_sides(len(self.votes)))
        model, votes = bradley_terry.predicted(self.fit[0] / 2)[pairs], self.votes[pairs]
        mean, sd = (votes * self.rates[pairs] + 10 * model) / (votes + 10), np.full(len(model), 0.5)
        return forecast(self.experiment, Estimates(votes + 10, mean, sd, mean, mean))

    @cached_property
    def side_bias(self) -> tuple[float, float] | None:
        """The left side's win rate and its standard error, from pairs that were shown both ways."""
        counts = self.by_side.sum(axis=2)
        if not (weights := counts * counts.T / np.maximum(counts + counts.T, 1)).any():
            return None
        return np.average(average(self.by_side), weights=weights), (8 * weights.sum()) ** -0.5

    @cached_property
    def is_uneven(self) -> bool:
        """Whether votes from a log keep to their sides more than tosses of a coin would."""
        return bool(self.ledger.imported and has_uneven_sides(self.ballots, len(self.votes)))

    def favoured_side(self) -> str:
        """Say so if voters clearly prefer one side."""
        if (bias := self.side_bias) is None or abs(bias[0] - 0.5) < _CLEAR * bias[1]:
            return ""
        side, rate = ("left", bias[0]) if bias[0] > 0.5 else ("right", 1 - bias[0])
        return f"The votes favour the {side} side, which wins {percent(rate)} whatever it shows."

    def _side_warnings(self) -> list[str]:
        """Say what a preference for one side means for the answer."""
        if self.is_uneven:
            return [] if self._faults else [_UNEVEN]
        harmless = "The sides are random, so that favours no option, though it narrows every lead."
        return [f"{favoured} {harmless}"] if (favoured := self.favoured_side()) else []

    def findings(self) -> dict[str, Any]:
        found: dict[str, Any] = {"cycle": [self.problem.arms[arm] for arm in self.cycle]}
        if (bias := self.side_bias) is not None:
            low, high = np.clip(bias[0] + self._quantile * bias[1] * np.array([-1, 1]), 0, 1)
            found["side_bias"] = {"left": float(bias[0]), "interval": (float(low), float(high))}
        return found

    def status(self, *, forecast: bool = False) -> Status:
        status: dict[str, Any] = vars(super().status(forecast=forecast)) | self.findings()
        rates = np.where(self.votes > 0, self.rates, None)  # type: ignore[call-overload]
        return VoteStatus(**status, win_rates=rates.tolist(), votes=self.votes.tolist())

    @property
    def _quantile(self) -> float:
        return -NormalDist().inv_cdf(self.problem.delta / 2)

    def _lines(self, out: set[int]) -> list[ArmStatus]:
        lines = super()._lines(out)
        more: list[dict[str, Any]] = [{} for _ in lines]
        if self.has_results:
            errors = bradley_terry.standard_errors(*self.fit, self.ballots) * self._quantile
            for arm in np.flatnonzero(self.counts()).tolist():
                score, error = float(self.fit[0][arm]), float(errors[arm])
                more[arm] = {"score": score, "score_interval": (score - error, score + error)}
                more[arm] |= self._head_to_head(arm)
        return [VotedArm(**vars(line) | own) for line, own in zip(lines, more, strict=True)]

    def _head_to_head(self, arm: int) -> dict[str, Any]:
        """The interval also uses what the verdict has proven."""
        if (base := self._base) is None or self._is_shortlist or not self.votes[arm, base]:
            return {}
        rate, low, high = (float(own[arm, base]) for own in (self.rates, *self.bounds))
        if self.ruling.answer == ("certified", (arm,)):
            low = max(low, 0.5)
        ends = min(low, rate), max(min(high, 0.5 + self.within), rate)
        return {"head_to_head": rate, "head_to_head_interval": ends}
