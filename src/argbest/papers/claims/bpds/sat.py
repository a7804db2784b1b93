"""Theorem 9 and Remark 10: a class that takes few queries, yet is as hard as satisfiability."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy.special import ndtr, ndtri

from argbest.core.problem import Problem
from argbest.oracles import estimation_loss
from argbest.papers.claims.experiments import budget, trial
from argbest.papers.claims.record import Record, errs_within, exceeds
from argbest.papers.gallery.formulas import literal_width, search
from argbest.results import percent
from argbest.sat import STAR, Arm, Formula, Member, NoisySatClass, SatClass, decide
from argbest.workflows.find import find

History = list[tuple[Arm, Fraction]]

_SIZES = (20, 40, 80, 120, 160)
_FORMULAS = 12
_ESTIMATED = range(3, 8)

_DELTA = 0.1
_VARIABLES = 4
_RUNS = 300


def theorem_9(record: Record) -> None:
    """There is a class that two exact queries solve, and that has efficient consistency,
    online-estimation and maximising oracles, yet any learner for it decides satisfiability. So no
    learner for it runs in polynomial time, unless RP = NP.
    """
    rng = np.random.default_rng(record.seed)
    _two_queries(record, rng)
    formulas = [Formula.random(8, rng) for _ in range(60)]
    record.check(
        "Through the reduction, the learner decides 60 random formulas as enumeration does.",
        all(decide(f).satisfiable == any(map(f.satisfied_by, range(2**8))) for f in formulas),
    )
    _consistency(record)
    _estimation(record)


def _two_queries(record: Record, rng: np.random.Generator) -> None:
    rows, right = [], True
    for n in _SIZES:
        pulls, conflicts = [], []
        for _ in range(_FORMULAS):
            formula = Formula.random(n, rng)
            problem = Problem(SatClass(formula), eps=0, delta=0, noise="none")
            summary = trial(problem, None, 1, record.seed)
            least, work = search(formula)
            right &= summary.good_rate == 1 and summary.mean_pulls == 1 + (least is not None)
            pulls.append(summary.mean_pulls)
            conflicts.append(work)
        rows.append((n, max(pulls), float(np.mean(conflicts))))
    header = ["variables", "most queries", "solver's conflicts"]
    record.figures(f"{_FORMULAS} random formulas of each size, near the threshold", header, rows)
    series = {name: [row[place] for row in rows] for place, name in enumerate(header) if place}
    record.lines("Queries and work", ("variables", "count"), _SIZES, series, log="y")
    record.check("Every answer is right, in 2 queries, or 1 if there is no solution.", right)
    record.check(
        "From 20 variables to 160, the solver's work grows faster than the square of their number.",
        rows[-1][2] > 64 * rows[0][2],
    )


def _consistency(record: Record) -> None:
    source = SatClass(2)
    samples = list(_samples(source))
    fitted = [(source.consistent(sample), sample) for _, sample in samples]
    record.check(
        f"On all {len(samples):,} samples of up to three arms from members with one solution on 2 "
        "variables, the consistency oracle agrees with the sample.",
        all(_agrees(member, sample) for member, sample in fitted),
    )
    record.check(
        "The maximising oracle returns a best arm of each member so found.",
        all(m(source.maximize(m)) == max(map(m, _arms(source))) for m in {m for m, _ in fitted}),
    )
    lone = [(m.prize, s) for m, s in samples if [r for _, r in s if r] == [1]]
    failures = [
        sum(not _agrees(source.member(Formula.only(x, 2), prize), s) for prize, s in lone)
        for x in range(4)
    ]
    record.correction(
        printed="If the only reward above 0 is the prize, the oracle may take any formula.",
        corrected="It takes a formula whose one solution has not been observed.",
        counterexample=(
            f"A fixed formula puts a hint where 0 was seen in at least {min(failures)} of those "
            f"{len(lone)} samples, whichever its least solution is."
        ),
        confirmed=min(failures) > 0,
    )


def _estimation(record: Record) -> None:
    rows = []
    for n in _ESTIMATED:
        printed, small = SatClass(n), SatClass(n, small_hints=True)
        rows.append(
            (
                n,
                estimation_loss(printed.consistent, _misleading(printed)),
                estimation_loss(printed.estimate, _misleading(printed)),
                estimation_loss(small.estimate, _misleading(small)),
            )
        )
    header = ["variables", "consistent member", "last reward seen", "with small hints"]
    shown = [(n, *map(float, losses)) for n, *losses in rows]
    record.figures("Total squared loss when each predicted hint is queried", header, shown)
    record.check(
        "The two repaired estimators lose at most 3/2 and 19/16.",
        all(row[2] <= Fraction(3, 2) and row[3] <= Fraction(19, 16) for row in rows),
    )
    record.correction(
        printed="Predicting with the consistent member loses at most 3 in all.",
        corrected=(
            "Predict the reward last seen, or 0; or divide the hints by 2^n, and predict with the "
            "consistent member."
        ),
        counterexample=(
            "A member may also err by predicting a hint where the truth pays 0. Querying there "
            f"each time costs at least (2^n - 1)/4: {shown[-1][1]:g} at n = {rows[-1][0]}."
        ),
        confirmed=all(row[1] >= Fraction(2 ** row[0] - 1, 4) for row in rows),
    )


def _misleading(source: SatClass) -> History:
    """Query the last prize, then wherever the consistent member expects the hint, then the star."""
    history = [(Arm("prize", source.prizes), Fraction(1))]
    while len(history) <= source.prizes:
        expected = source.consistent(history).formula.least_assignment()
        assert expected is not None
        history.append((Arm("assignment", expected), Fraction(0)))
    truth = source.member(Formula.only(history[-1][0].number, source.variables), source.prizes)
    return [(arm, truth(arm)) for arm in (*(arm for arm, _ in history), STAR)]


def _arms(source: SatClass) -> list[Arm]:
    assignments = [Arm("assignment", x) for x in range(source.prizes)]
    return [STAR, *assignments, *(Arm("prize", x + 1) for x in range(source.prizes))]


def _samples(source: SatClass) -> Iterator[tuple[Member, History]]:
    for solution, prize in itertools.product(range(source.prizes), range(source.prizes + 1)):
        member = source.member(Formula.only(solution, source.variables), prize or None)
        seen = [(arm, member(arm)) for arm in _arms(source)]
        for size in range(4):
            yield from ((member, list(sample)) for sample in itertools.combinations(seen, size))


def _agrees(member: Member, sample: History) -> bool:
    return all(member(arm) == reward for arm, reward in sample)


def remark_10(record: Record) -> None:
    """The SAT class survives noise. Small enough noise leaves two queries enough. Under Gaussian
    noise with sd 1, a variant that spells the formula and the hint in bits takes n^2 pulls, up to
    logarithms.
    """
    sizes = (4, 8, 16, 32, 64)
    problems = [Problem(NoisySatClass(n), eps=0.1, delta=_DELTA, noise="gaussian:1") for n in sizes]
    budgets = [budget(problem, "bit-reader") for problem in problems]
    runs = [_RUNS, *(400 // n for n in sizes[1:])]
    summaries = [trial(p, None, n, record.seed) for n, p in zip(runs, problems, strict=True)]
    means = [summary.mean_pulls for summary in summaries]
    ratios = [cap / (n * math.log(2 * n)) ** 2 for n, cap in zip(sizes, budgets, strict=True)]
    record.figures(
        "The learner bit-reader at sd 1 and delta 0.1, on random formulas",
        ["variables", "budget", "budget / (n ln 2n)^2", "mean pulls"],
        zip(sizes, budgets, ratios, means, strict=True),
    )
    series = {"budget": budgets, "random formulas": means}
    record.lines("Pulls under constant noise", ("variables", "pulls"), sizes, series, log="xy")
    record.check_errors(f"bit-reader on {sizes[0]} variables", summaries[:1], _DELTA)
    record.check(
        "The few runs on more variables do not rule out delta either.",
        all(errs_within(summary, _DELTA) for summary in summaries[1:]),
    )
    record.check("Its budget grows no faster than (n ln 2n)^2.", max(ratios) == ratios[0])
    _small_noise(record)


def _small_noise(record: Record) -> None:
    rng, n = np.random.default_rng(record.seed), _VARIABLES
    step = Fraction(1, 4 << (3 * n**2 * literal_width(n)))
    safe = step / Fraction(2 * ndtri(1 - _DELTA / 4))
    printed, corrected = (_failures(sd, step, rng) for sd in (Fraction(1, 2**n), safe))
    record.check(
        f"At the corrected sd, two queries fail in {corrected} of {_RUNS} runs, within delta.",
        not exceeds(corrected, _RUNS, _DELTA),
    )
    record.correction(
        printed="Noise with sd about 1/2^n leaves the two queries enough.",
        corrected=(
            "They suffice at sd s / (2 z), where s = 2^-O(n^2 log n) is the spacing of the "
            "formulas' codes, and a standard normal passes z with chance delta/4."
        ),
        counterexample=(
            f"At sd 1/2^n even the hint is misread {percent(2 * ndtr(-1 / 4))} of the time. With "
            f"n = {n}, reading each reward as the nearest possible fails in {printed} of {_RUNS} "
            "runs."
        ),
        confirmed=exceeds(printed, _RUNS, 1 / 2),
    )


def _failures(sd: Fraction, step: Fraction, rng: np.random.Generator) -> int:
    return sum(not _succeeds(sd, step, rng) for _ in range(_RUNS))


def _succeeds(sd: Fraction, step: Fraction, rng: np.random.Generator) -> bool:
    """Run the two-query learner on noisy rewards, rounded to their grids in exact arithmetic."""
    source = SatClass(_VARIABLES)
    truth = source.draw_scenario(rng)

    def pull(arm: Arm) -> Fraction:
        grid = step if arm == STAR else Fraction(1, 2 * source.prizes)
        return round((truth.mean(arm) + sd * Fraction(rng.standard_normal())) / grid) * grid

    verdict = find(Problem(source, eps=0, noise="none"), pull, seed=0)
    return verdict.state == "certified" and truth.mean(verdict.arm) == truth.best
