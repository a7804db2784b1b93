"""The pages of the papers' claims and quantities."""

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from argbest.core.problem import Problem
from argbest.measures import (
    Dec,
    DecCurve,
    DecSupremum,
    Eluder,
    ExpectedPulls,
    Gap,
    Queries,
    Regret,
    Success,
)
from argbest.measures.noise_curves import ABOUT, NoiseCurve
from argbest.papers.claims.record import Claim, Correction, Figures, cell
from argbest.papers.claims.reproduce import Reproduction
from argbest.reports import plots
from argbest.reports.page import Block, Grid, Listing, Page, Picture, Points, Section
from argbest.reports.pages.shared import facts, table_section
from argbest.reports.plots.weight_bars import is_cut
from argbest.results import counted, figure
from argbest.solvers.dec.coefficients import OriginalDec
from argbest.solvers.designs import Design
from argbest.solvers.gamma import Volume
from argbest.solvers.result import Measure
from argbest.solvers.unstructured import CharacteristicTime

_PAPERS = {"hw": "Hanneke & Wang", "bpds": "Brukhim, Pacchiano, Dudík and Schapire"}
_TREE = (
    "Start on the left, and follow the reward seen. A box with a dotted edge, if there is one, "
    "stands for more than fits here; the tree's DOT and JSON forms give the whole."
)
_BANDS = "The least hard cap lies in the red band, and the least mean in the blue one."


def reproduction_page(result: Reproduction, problem: Problem | None) -> Page:
    """Say how many claims held, and show each one's experiment."""
    corrected = [claim.name for claim in result.claims if claim.status == "holds as corrected"]
    cited = dict.fromkeys(claim.name.partition("-")[0] for claim in result.claims)
    details = [
        f"Corrected, each with a counterexample to its printed form: {', '.join(corrected)}."
        * bool(corrected),
        " ".join(f"Names that start with {paper} are from {_PAPERS[paper]}." for paper in cited),
    ]
    warnings = [f"The experiment for {name} did not bear it out." for name in result.failed]
    sections = [Section(f"{c.name}: {c.status}", _blocks(c), c.name) for c in result.claims]
    guarantee = [("", f"{result.caveat} These were run with the seed {result.seed}.")]
    return Page("Claims", _tally(result.claims), details, guarantee, sections, warnings)


def _tally(claims: list[Claim]) -> str:
    if len(claims) == 1:
        return f"Put to the test, the claim {claims[0].name} {claims[0].status}."
    found = Counter(str(claim.status) for claim in claims)
    words = {"fails": "failed", "holds": "held", "holds as corrected": "held as corrected"}
    *others, last = [f"{found[key]} {word}" for key, word in words.items() if key in found]
    listed = f"{', '.join(others)} and {last}" if others else f"all {last}"
    return f"Of {counted(len(claims), 'claim')} put to the test, {listed}."


def _blocks(claim: Claim) -> list[Block]:
    return [
        claim.statement,
        Points([("FAILED", check.text) for check in claim.checks if not check.passed], alarm=True),
        *map(_correction, claim.corrections),
        *(Points([("Gap in the proof", g.step), ("Repair", g.repair)]) for g in claim.gaps),
        *(Picture(plot.title, plots.claim_plot(plot)) for plot in claim.plots),
        *map(_grid, claim.figures),
        Points([("Confirmed", check.text) for check in claim.checks if check.passed]),
    ]


def _grid(table: Figures) -> Grid:
    words = [isinstance(value, str) for value in (table.rows or [[]])[0]]
    align = "".join("<" if word or not at else ">" for at, word in enumerate(words))
    return Grid(table.caption, table.header, [list(map(cell, row)) for row in table.rows], align)


def _correction(correction: Correction) -> Points:
    label = "Counterexample" if correction.confirmed else "NOT CONFIRMED"
    items = [("As printed", correction.printed), ("Corrected", correction.corrected)]
    return Points([*items, (label, correction.counterexample)], alarm=True)


def measure_page(measure: Measure, problem: Problem | None) -> Page:
    """Give the number and its meaning, then the certificate in pictures."""
    if isinstance(measure, NoiseCurve):
        return _noise_page(measure, problem)
    blocks = [*_tree(measure), *_distributions(measure), *_tables(measure)]
    sections = [
        Section("The evidence", [*blocks, Listing("The same in words", str(measure))]),
        table_section(problem),
    ]
    details = [f"{measure.headline()}.", getattr(measure, "reason", "")]
    guarantee = [("", _certainty(measure) + _assumption(measure, problem))]
    return Page("Measure", _conclusion(measure), details, guarantee, sections, (), facts(problem))


def curve_page(curve: DecCurve, problem: Problem | None) -> Page:
    """Show the coefficient against the radius."""
    ends = [f"{figure(curve.upper[at])} at radius {figure(curve.radii[at])}" for at in (0, -1)]
    columns = {"radius": curve.radii, "dec at least": curve.lower, "at most": curve.upper}
    blocks: list[Block] = [
        Picture("dec against the radius", plots.dec_against_radius(curve)),
        Grid.of("The same in figures", {k: list(map(figure, v)) for k, v in columns.items()}, ">"),
    ]
    conclusion = f"dec is at most {', and at most '.join(dict.fromkeys(ends))}."
    sections = [Section("The evidence", blocks), table_section(problem)]
    return Page("Measure", conclusion, [], [], sections, (), facts(problem))


def _noise_page(curve: NoiseCurve, problem: Problem | None) -> Page:
    """Show the pulls against the noise."""
    blocks: list[Block] = [
        Picture("Pulls against noise", plots.pulls_against_noise(curve), _BANDS),
        Grid("The same in figures", *curve.lines(), curve.ALIGN),
    ]
    sections = [Section("The evidence", blocks), table_section(problem)]
    known = facts(problem, noise="gaussian", seed=curve.seed)
    return Page("Measure", curve.conclusion(), [ABOUT], [], sections, curve.warnings, known)


def _conclusion(measure: Measure) -> str:
    """Say what the number means, without its name."""
    size = _amount(measure)
    match measure:
        case Volume():
            return f"With no pulls, the best chance of a good arm that can be promised is {size}."
        case Queries():
            fixed = ", all chosen beforehand," * measure.non_adaptive
            return f"The least number of pulls{fixed} that serves every scenario is {size}."
        case ExpectedPulls():
            where = "over all scenarios" if measure.average else "in the worst scenario"
            return f"The least mean pulls {where} that any method can take is {size}."
        case Success():
            pulls = counted(measure.pulls, "pull")
            return f"With {pulls}, the best chance of a good arm that can be promised is {size}."
        case Gap():
            return f"The least difference that a shortest decision tree must detect is {size}."
        case Regret():
            pulls = counted(measure.horizon, "pull")
            sure = " and a good arm known at the end" * measure.identify
            return f"With {pulls}{sure}, the least regret that can be promised is {size}."
        case Eluder():
            return f"The most arms in a row that can each come as a surprise is {size}."
        case Dec() | DecSupremum():
            return _dec_conclusion(measure, size)
        case CharacteristicTime() | Design(kind="instance"):
            return f"As delta shrinks, the least pulls per unit of ln(1/delta) is {size}."
        case Design():
            return f"With one pull shared out in the best way, the largest variance is {size}."
    return f"The measure {measure.name} is {size}."


def _dec_conclusion(measure: Dec | DecSupremum, size: str) -> str:
    dec = measure.worst if isinstance(measure, DecSupremum) else measure
    loss = "shortfall from the best arm" if isinstance(dec, OriginalDec) else "chance of a bad arm"
    center = "this" if dec is measure else "the hardest"
    return (
        f"After the best exploration, the {loss} is {size} in the worst scenario within "
        f"{float(dec.radius):g} of {center} center."
    )


def _amount(measure: Measure) -> str:
    if measure.value is None:
        if math.isinf(measure.upper):
            return f"at least {float(measure.lower):,.6g}"
        return f"between {float(measure.lower):,.6g} and {float(measure.upper):,.6g}"
    if math.isinf(measure.value):
        return "infinite"
    simple = measure.exact is not None and 1 < measure.exact.denominator < 10_000
    return str(measure.exact) if simple else f"{measure.value:,.6g}"


def _certainty(measure: Measure) -> str:
    if measure.value is None:
        return "The value lies between these bounds, and is not known more closely."
    return "The bounds from above and below meet" + (
        ", so this is exact." if measure.exact is not None else ", up to rounding."
    )


def _assumption(measure: Measure, problem: Problem | None) -> str:
    if problem is None or problem.assumption.basis != "rows" or hasattr(measure, "weights"):
        return ""  # A design or a characteristic time takes a row as an instance, not as a class.
    return " It is about these scenarios alone, and says nothing of a truth that is none of them."


def _tree(measure: Measure) -> list[Block]:
    if getattr(measure, "strategy", None) is None:
        return []
    return [Picture("The decision tree", plots.decision_tree(measure), _TREE)]


def _distributions(measure: Measure) -> list[Block]:
    if isinstance(measure, Dec | DecSupremum):
        dec = measure.worst if isinstance(measure, DecSupremum) else measure
        return [
            *_bars("Explore with these arms (q)", "arm", dec.q),
            *_bars("Answer with these arms (p)", "arm", dec.p if dec.inside else {}),
            *_bars("The center, as a mixture of scenarios", "scenario", dec.center),
            Grid("Scenarios left within the radius", ["scenario"], [[row] for row in dec.inside]),
        ]
    hardest = "No method does better against scenarios drawn like this"
    return [
        *_bars("An arm drawn like this attains it", "arm", getattr(measure, "arms", None)),
        *_bars("Share the pulls like this", "arm", getattr(measure, "weights", None)),
        *_bars(hardest, "scenario", getattr(measure, "scenarios", None)),
    ]


def _bars(title: str, kind: str, shares: Mapping[Any, Fraction | float] | None) -> list[Block]:
    """Draw a distribution, and list it too where the picture may cut names or rows."""
    if not shares:
        return []
    rows = [(name, figure(w)) for name, w in sorted(shares.items(), key=lambda item: -item[1])]
    table = Grid(f"Every {kind}'s weight", [kind, "weight"], rows if is_cut(shares) else [])
    return [Picture(title, plots.weights(shares)), table]


def _tables(measure: Measure) -> list[Block]:
    if isinstance(measure, Eluder):
        title = f"On each arm in turn, two scenarios differ by {figure(measure.scale)} or more"
        return [Grid(title, ["arm", "scenario", "and"], measure.witness, "<<<")]
    if isinstance(measure, ExpectedPulls):
        title = "The learner that attains the upper bound"
        return [Grid(title, ["scenario", "mean pulls", "wrong"], measure.lines())]
    rows = [
        ("at least" if bound.side == "lower" else "at most", figure(bound.pulls), bound.name)
        for bound in sorted(getattr(measure, "bounds", ()), key=lambda bound: bound.pulls)
    ]
    return [Grid("Bounds on pulls", ["", "pulls", "source"], rows, "<><")]
