"""Confirm certificates from their plain data, in exact arithmetic.

On purpose this imports nothing from the solvers, and prefers plain to fast. A certificate may be
a result's `certificate`, or the same read back from JSON.

A certificate of queries, success, gap or regret has these keys, where they apply:

- `trees`: a list of `{chance, nodes}`. The root is node 0. A node is `{answer}`, or `{pull, then}`,
  where `then` maps each reward to a node.
- `scenarios`: a distribution under which no learner does better.
- `adversary`: up to 2,000 claims `{scenarios, pulls}`, that those scenarios need that many pulls.
- `bounds`: under noise, each lower and upper bound with its source.

Where neither counting nor an adversary bounds the pulls from below, every tree is tried, which is
slow on a large table. For gap, eluder and regret, the checks confirm that the value is attained.
That nothing beats it rests on the search.
"""

import functools
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, ParamSpec

from argbest.core.problem import Problem
from argbest.errors import InputError
from argbest.exact import rational

__all__ = [
    "confirms_eluder",
    "confirms_gap",
    "confirms_pulls",
    "confirms_regret",
    "confirms_success",
]

Certificate = Mapping[str, Any]
_Nodes = list[Mapping[str, Any]]
_Weights = Mapping[int, Fraction]
_Given = ParamSpec("_Given")
_ROUNDING = Fraction(1, 2**50)


def _false_if_malformed(confirm: Callable[_Given, bool]) -> Callable[_Given, bool]:
    """A certificate with a missing part, or with names that the table lacks, confirms nothing."""

    @functools.wraps(confirm)
    def guarded(*given: _Given.args, **options: _Given.kwargs) -> bool:
        try:
            return confirm(*given, **options)
        except InputError:
            raise
        except (LookupError, ValueError, ZeroDivisionError):
            return False

    return guarded


@_false_if_malformed
def confirms_pulls(
    problem: Problem, certificate: Certificate, lower: int, upper: int, *, adaptive: bool = True
) -> bool:
    """Tell whether the trees serve every row within `upper` pulls, and `lower` are needed."""
    world, target = _World(problem), 1 - problem.exact_delta
    trees = certificate["trees"]
    most = upper if world.is_exact else 0  # Under noise, distinct arms do not count the pulls.
    if not adaptive and any(len(_pulled(tree["nodes"])) > most for tree in trees):
        return False
    if world.least_success(trees, upper) < target:
        return False
    if lower == 0:
        return True
    if "adversary" in certificate:
        must_be_sure = world.is_exact and problem.exact_delta * len(world.cells) < 1
        return must_be_sure and world.proves(certificate["adversary"], lower)
    prior = world.prior(certificate.get("scenarios"))
    return prior is not None and world.bars(prior, lower - 1, lambda c: c < target, adaptive)


@_false_if_malformed
def confirms_success(
    problem: Problem, certificate: Certificate, lower: Fraction | float, upper: Fraction | float
) -> bool:
    """Tell whether the trees succeed at least `lower`, and none beats `upper` on the scenarios."""
    world, pulls = _World(problem), certificate["pulls"]
    prior = world.prior(certificate["scenarios"])
    if prior is None or world.least_success(certificate["trees"], pulls) < lower:
        return False
    return upper >= 1 or world.bars(prior, pulls, lambda chance: chance <= upper, True)


@_false_if_malformed
def confirms_gap(problem: Problem, certificate: Certificate, gap: Fraction | float) -> bool:
    """Tell whether the trees take the fewest pulls, and none has two rewards closer than `gap`."""
    trees, pulls = certificate["trees"], certificate["pulls"]
    distances = (
        high - low
        for tree in trees
        for node in tree["nodes"]
        for low, high in itertools.pairwise(sorted(map(Fraction, node.get("then", ()))))
    )
    fewest = confirms_pulls(problem, certificate, pulls if gap else 0, pulls)
    return fewest and min(distances, default=math.inf) >= gap


@_false_if_malformed
def confirms_eluder(problem: Problem, certificate: Certificate, length: int) -> bool:
    """Tell whether the witness is a sequence of `length` independent arms."""
    world, cells, steps = _World(problem), problem.table.fractions(), certificate["witness"]
    scale, arms = Fraction(certificate["scale"] or 0), list[int]()
    for step in steps:
        one, other = (cells[world.rows[str(name)]] for name in step["scenarios"])
        earlier = sum((one[arm] - other[arm]) ** 2 for arm in arms if one[arm] != other[arm])
        arms.append(arm := world.arms[str(step["arm"])])
        if not (abs(one[arm] - other[arm]) >= scale > problem.exact_eps and earlier < scale**2):
            return False
    return len(steps) >= length


@_false_if_malformed
def confirms_regret(problem: Problem, certificate: Certificate, regret: Fraction | float) -> bool:
    """Tell whether the policy loses at most `regret` in every row, and identifies if it must."""
    if regret == math.inf:
        return True
    world, horizon = _World(problem), certificate["horizon"]
    (tree,) = certificate["trees"]
    alike = defaultdict(list)
    for row, cells in enumerate(world.cells):
        if (path := world.walk(tree["nodes"], row)) is None or len(path) - 1 > horizon:
            return False
        *pulled, last = path
        alike[tuple((arm, cells[arm]) for arm in pulled)].append(row)
        best = min(cells) if problem.minimize else max(cells)
        lost = sum(abs(best - cells[arm]) for arm in pulled)
        if lost + (horizon - len(pulled)) * abs(best - cells[last]) > regret:
            return False
    return not certificate["identify"] or all(
        set.intersection(*(world.good[row] for row in rows)) for rows in alike.values()
    )


def _pulled(nodes: _Nodes) -> set[str]:
    return {node["pull"] for node in nodes if "pull" in node}


class _World:
    """The table in fractions. Rewards are its cells, or else the two bounds of the noise."""

    def __init__(self, problem: Problem) -> None:
        if problem.tolerance:
            raise InputError(
                "A certificate takes the truth to be exactly a row. Drop the tolerance."
            )
        table = problem.table
        self.cells = table.fractions()
        if not table.is_exact:
            sizes = [abs(cell) for cell in table.means.ravel().tolist() if cell]
            slack = 2.0**-44 * statistics.median(sizes or [0.0])
            tied = (_tied(column, slack) for column in zip(*self.cells, strict=True))
            self.cells = list(map(list, zip(*tied, strict=True)))
        self.good = [set(line.nonzero()[0].tolist()) for line in problem.good]
        self.arms = {str(name): arm for arm, name in enumerate(table.arms)}
        self.rows = {str(name): row for row, name in enumerate(table.scenarios)}
        self.is_exact = problem.noise.is_exact
        self.bounds = problem.noise.bounds and tuple(map(rational, problem.noise.bounds))

    def rewards(self, row: int, arm: int) -> dict[Fraction, Any]:
        """Return the chance of each reward."""
        if self.is_exact:
            return {self.cells[row][arm]: 1}
        if not self.bounds:
            raise InputError("Trees can be checked only under no noise, bernoulli or bounded.")
        low, high = self.bounds
        chance = (self.cells[row][arm] - low) / (high - low)
        return {low: 1 - chance, high: chance}

    def walk(self, nodes: _Nodes, row: int) -> list[int] | None:
        """Return the arms pulled without noise and then the answer, unless the tree fails."""
        node, path = nodes[0], list[int]()
        while "pull" in node and len(path) < len(nodes):
            path.append(self.arms[node["pull"]])
            if (child := _branches(node).get(self.cells[row][path[-1]])) is None:
                return None
            node = nodes[child]
        return [*path, self.arms[node["answer"]]] if "answer" in node else None

    def least_success(self, trees: Iterable[Mapping[str, Any]], pulls: int) -> Fraction:
        """Return the chance of a good answer within the pulls in the worst row; -1 if malformed."""
        chances = [Fraction(tree["chance"]) for tree in trees]
        if sum(chances) != 1 or min(chances) < 0:
            return Fraction(-1)
        totals = [Fraction(0)] * len(self.cells)
        for chance, tree in zip(chances, trees, strict=True):
            branches = [_branches(node) for node in tree["nodes"]]
            for row in range(len(totals)):
                totals[row] += chance * self._success(tree["nodes"], branches, row, pulls)
        return min(totals)

    def prior(self, scenarios: Mapping[Any, Any] | None) -> _Weights | None:
        """Read a distribution over the scenarios. None stands for the uniform one."""
        if scenarios is None:
            return dict.fromkeys(self.rows.values(), Fraction(1, len(self.rows)))
        prior = {self.rows[str(name)]: Fraction(weight) for name, weight in scenarios.items()}
        return prior if sum(prior.values()) == 1 and min(prior.values()) >= 0 else None

    def bars(self, prior: _Weights, pulls: int, low_enough: Any, adaptive: bool) -> bool:
        """Tell whether every learner's chance under the prior is low enough."""
        if low_enough(self._counted(prior, pulls)):
            return True
        return bool(low_enough((self._best_tree if adaptive else self._best_set)(prior, pulls)))

    def proves(self, claims: Iterable[Mapping[str, Any]], pulls: int) -> bool:
        """Tell whether each claim follows by counting or from earlier ones, up to `pulls`."""
        known: list[tuple[frozenset[int], int]] = []
        for claim in claims:
            rows, needs = frozenset(self.rows[str(n)] for n in claim["scenarios"]), claim["pulls"]
            ones: Any = dict.fromkeys(rows, 1)
            if needs > 0 and self._counted(ones, needs - 1) >= len(rows):
                if self._one_answer(ones) == len(rows):
                    return False
                hard = [some for some, needed in known if needed >= needs - 1 and some <= rows]
                for arm in self.arms.values():
                    parts = [set(part) for part in self._split(ones, arm)]
                    if len(parts) > 1 and not any(h <= part for h in hard for part in parts):
                        return False
            known.append((rows, needs))
        return any(needed >= pulls for _, needed in known)

    def _success(self, nodes: _Nodes, branches: list[Any], row: int, pulls: int) -> Any:
        at: dict[int, Any] = {0: 1}
        won = 0
        for _ in range(min(pulls, len(nodes)) + 1):
            after: dict[int, Any] = defaultdict(int)
            for index, chance in at.items():
                if "answer" in nodes[index]:
                    won += chance * (self.arms[nodes[index]["answer"]] in self.good[row])
                    continue
                for reward, share in self.rewards(row, self.arms[nodes[index]["pull"]]).items():
                    if reward in branches[index]:
                        after[branches[index][reward]] += chance * share
            if not (at := after):
                break
        return won

    def _split(self, weights: _Weights, arm: int, *, exact: bool = False) -> list[_Weights]:
        parts: dict[Fraction, dict[int, Fraction]] = defaultdict(dict)
        for row, weight in weights.items():
            rewards = {self.cells[row][arm]: 1} if exact else self.rewards(row, arm)
            for reward, chance in rewards.items():
                if chance:
                    parts[reward][row] = weight * chance
        return list(parts.values())

    def _one_answer(self, weights: _Weights) -> Any:
        served: dict[int, Any] = defaultdict(int)
        for row, weight in weights.items():
            for arm in self.good[row]:
                served[arm] += weight
        return max(served.values())

    def _counted(self, weights: _Weights, pulls: int) -> Any:
        """Bound what any tree serves, by its branching and by the path of commonest rewards."""
        splits = [
            sorted(sum(part.values()) for part in self._split(weights, arm, exact=True))
            for arm in self.arms.values()
        ]
        served = self._one_answer(weights)
        peeled = sorted((sum(split[:-1]) for split in splits), reverse=True)
        by_path, shapes = served + sum(peeled[:pulls]), set(map(tuple, splits))
        for _ in range(min(pulls, len(weights))):
            served = max(sum(min(part, served) for part in shape) for shape in shapes)
        return min(served, by_path)

    def _best_set(self, prior: _Weights, pulls: int) -> Any:
        """Try every set of so many arms, with exact rewards, which no noise improves on."""

        @functools.cache
        def split(rows: tuple[int, ...], arm: int) -> list[tuple[int, ...]]:
            return list(map(tuple, self._split({row: prior[row] for row in rows}, arm, exact=True)))

        @functools.cache
        def served(rows: tuple[int, ...]) -> Any:
            return self._one_answer({row: prior[row] for row in rows})

        def chance(arms: tuple[int, ...]) -> Any:
            parts = [tuple(prior)]
            for arm in arms:
                parts = [part for rows in parts for part in split(rows, arm)]
            return sum(map(served, parts))

        arms = self.arms.values()
        return max(map(chance, itertools.combinations(arms, min(pulls, len(arms)))))

    def _best_tree(self, prior: _Weights, pulls: int) -> Any:
        @functools.cache
        def best(items: tuple[tuple[int, Fraction], ...], left: int) -> Any:
            weights = dict(items)
            return max(outcomes(weights, left))

        def outcomes(weights: _Weights, left: int) -> Iterator[Any]:
            yield (stop := self._one_answer(weights))
            if left and stop < sum(weights.values()):
                for arm in self.arms.values():
                    if len(parts := self._split(weights, arm)) > 1:
                        yield sum(best(tuple(part.items()), left - 1) for part in parts)

        return best(tuple(prior.items()), pulls)


def _branches(node: Mapping[str, Any]) -> dict[Fraction, int]:
    return {Fraction(reward): child for reward, child in node.get("then", {}).items()}


def _tied(column: tuple[Fraction, ...], slack: float) -> list[Fraction]:
    """Read each float that only rounding separates from a smaller one as that one."""
    values = sorted(set(column))
    same = {values[0]: values[0]}
    for low, high in itertools.pairwise(values):
        near = float(high) - float(low) <= _ROUNDING * abs(float(high)) + slack
        same[high] = same[low] if near else high
    return [same[value] for value in column]
