"""Brukhim et al., Theorem 17, with Lemmas 25, 26 and 29."""

import math

from argbest import gallery
from argbest.core.problem import Problem
from argbest.core.table import Table
from argbest.engine.summary import Summary
from argbest.measures import query_complexity
from argbest.papers.claims.experiments import above, mean_regret, trial, upper_quantile
from argbest.papers.claims.record import Record
from argbest.solvers.change_of_measure import bernoulli_kl

STATEMENT = """For every d there is a class, the information lock, whose query complexity at sd 1
and delta 1/4 is between d and 80d. A learner that identifies the best arm suffers regret of at
least d/128, while UCB keeps its regret within 8 sqrt(2 T ln T) at every horizon T."""
COVERS = ("bpds-lemma-25", "bpds-lemma-26", "bpds-lemma-29")

_DELTA = 0.25
_DIFFICULTIES = (3, 10, 30, 100, 300)
_SHOWN = 100


def run(record: Record) -> None:
    found = [query_complexity(_lock(d)) for d in _DIFFICULTIES]
    queries = [int(bounds.upper) for bounds in found]
    pairs = list(zip(_DIFFICULTIES, queries, strict=True))
    factor = 2 * upper_quantile(_DELTA) ** 2 / math.log(4 / 3)
    record.check(
        f"The query complexity is exactly {factor:.5f} d, rounded up, and the decoder attains it.",
        [bounds.exact for bounds in found] == queries
        and all(q == math.ceil(factor * d) and d <= q <= 80 * d for d, q in pairs)
        and all(trial(_lock(d), "lock-decoder", 1, 0).mean_pulls == q for d, q in pairs),
    )
    decoder = [trial(_lock(d), "lock-decoder", 2000, record.seed, horizon=q) for d, q in pairs]
    ucb = [_ucb(d, q, record.seed) for d, q in pairs]
    floors = [_regret_lower_bound(d) for d in _DIFFICULTIES]
    paid, kept = (list(map(mean_regret, summaries)) for summaries in (decoder, ucb))
    wrong = ([s.error_rate for s in summaries] for summaries in (decoder, ucb))
    record.figures(
        "At a horizon of the query complexity; UCB plays only the main arms",
        ["d", "queries", "floor on regret", "decoder's", "UCB's", "decoder wrong", "UCB wrong"],
        zip(_DIFFICULTIES, queries, floors, paid, kept, *wrong, strict=True),
    )
    series = {"lock-decoder": paid, "floor, if identifying": floors, "ucb1": kept}
    record.lines("Regret at the query complexity", ("d", "regret"), _DIFFICULTIES, series, log="xy")
    record.check_errors("lock-decoder", decoder, _DELTA)
    record.check(
        "The floor on the regret of identifying is above d/128, and the decoder's is above that.",
        all(d / 128 <= f <= r for d, f, r in zip(_DIFFICULTIES, floors, paid, strict=True)),
    )
    record.check(
        "UCB's regret is within 8 sqrt(2 T ln T), and from d = 10 on it is below that floor.",
        all(r <= 8 * math.sqrt(2 * q * math.log(q)) for r, (_, q) in zip(kept, pairs, strict=True))
        and all(r < floor for r, floor in zip(kept[1:], floors[1:], strict=True)),
    )
    errors, bound = 2 * above(1 / 4), math.exp(-1 / 8)
    record.check(
        "Lemma 29 needs a factor of 1/2, which the theorem survives: telling N(0, 1) from "
        f"N(1/2, 1), the two errors sum to {errors:.3f}, and exp(-KL) is {bound:.3f}.",
        bound / 2 <= errors < bound,
    )
    _trade_off(record, dict(pairs)[_SHOWN])


def _trade_off(record: Record, horizon: int) -> None:
    """Spend some pulls on the lock, share the rest between the main arms, and then test."""
    eps1, eps2 = _steps(_SHOWN)
    spent = [horizon * step // 16 for step in range(17)]
    regret = [n * (1 / 2 + eps1) + (horizon - n) * eps2 / 2 for n in spent]
    wrong = [above(math.sqrt(4 * eps1**2 * n + eps2**2 * (horizon - n)) / 2) for n in spent]
    title = f"Regret buys certainty: d = {_SHOWN}, {horizon} pulls"
    record.lines(title, ("worst-case regret", "chance of a wrong answer"), regret, {"wrong": wrong})


def _steps(d: int) -> tuple[float, float]:
    eps1 = math.sqrt(math.log(4 / 3) / (2 * d))
    return eps1, 4 * eps1**2


def _lock(d: int) -> Problem:
    eps1, eps2 = _steps(d)
    return Problem(gallery.lock(k=2, eps1=eps1, eps2=eps2), eps=0, delta=_DELTA, noise="gaussian:1")


def _ucb(d: int, horizon: int, seed: int) -> Summary:
    problem = _lock(d)
    main = problem.replace(source=Table(problem.table.means[:, 1:]))
    return trial(main, "ucb1", 2000, seed, horizon=horizon, compile=True)


def _regret_lower_bound(d: int) -> float:
    """Lemma 26's argument, with the exact divergence in place of Pinsker's inequality."""
    eps1 = _steps(d)[0]
    return 2 * bernoulli_kl(1 - _DELTA, 1 / 2) * min(1 / 2 - eps1, 1 / 4) / eps1**2
