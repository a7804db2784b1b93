"""Decision trees, and mixtures of them that print and export."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from argbest.core.table import Table
from argbest.errors import InputError
from argbest.exact import to_float, to_fraction
from argbest.results import Result, figure, printable

_State = TypeVar("_State", bound=Hashable)
_LINES = 40


class Node(NamedTuple):
    """Pull `arm` and follow the branch of its reward; with no branches, answer `arm`."""

    arm: int
    branches: tuple[tuple[float, int], ...] = ()  # Rewards in rising order, each with its node.


Tree = tuple[Node, ...]
"""The root comes first, and every node before its children. Branches may share a child."""

Mixture = tuple[tuple[Fraction, Tree], ...]
"""Trees, each with the chance that it is the one followed."""

Step = tuple[int, Iterable[tuple[float, _State]]]
"""An arm, and the state that each of its rewards leads to."""


def grow(root: _State, step: Callable[[_State], Step[_State]]) -> Tree:
    """Unfold a policy into a tree. Equal states, and equal answers, share a node.

    All paths to one state must be equally long.
    """
    states, place, nodes = [root], {root: 0}, []
    for state in states:
        arm, outcomes = step(state)
        branches = []
        for reward, child in outcomes:
            if child not in place:
                place[child] = len(states)
                states.append(child)
            branches.append((reward, place[child]))
        nodes.append(Node(arm, tuple(sorted(branches))))
    inner = [old for old, node in enumerate(nodes) if node.branches]
    answers = sorted({node.arm for node in nodes if not node.branches})
    leaf = {arm: new for new, arm in enumerate(answers, len(inner))}
    moved = {old: new for new, old in enumerate(inner)}
    index = [moved[old] if node.branches else leaf[node.arm] for old, node in enumerate(nodes)]
    return (
        *(Node(nodes[i].arm, tuple((r, index[c]) for r, c in nodes[i].branches)) for i in inner),
        *map(Node, answers),
    )


def depth(tree: Tree) -> int:
    """Return the most pulls on any path."""
    below = [0] * len(tree)
    for index in reversed(range(len(tree))):
        below[index] = max((1 + below[child] for _, child in tree[index].branches), default=0)
    return below[0]


def surely(tree: Tree) -> Mixture:
    """Return the mixture that always follows one tree."""
    return ((Fraction(1), tree),)


@dataclass(frozen=True)
class Strategy(Result):
    """Draw one of the decision trees by its chance, and follow it.

    Pass it as `learner=` to run it. Arms are indices into the table's, and rewards are in the
    user's units.

    Attributes:
        trees: The decision trees, with their chances.
    """

    trees: Mixture
    _table: Table

    @property
    def pulls(self) -> int:
        """The most pulls that it can take."""
        return max(depth(tree) for _, tree in self.trees)

    def to_dict(self) -> dict[str, Any]:
        """List each tree's nodes, root first. `then` maps a reward to a place in that list."""
        return {
            "trees": [
                {"chance": str(chance), "nodes": [self._plain(node) for node in tree]}
                for chance, tree in self.trees
            ]
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], table: Table) -> "Strategy":
        """Read what `to_dict` wrote, for the same table."""
        arms = {str(name): arm for arm, name in enumerate(table.arms)}
        try:
            trees = tuple(
                (to_fraction(entry["chance"], "A chance"), _read_tree(entry["nodes"], arms))
                for entry in data["trees"]
            )
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(
                f"These are not decision trees on this table's arms ({error!r}). "
                "Make them with: `query_complexity(problem).to_dict()`."
            ) from None
        if sum(chance for chance, _ in trees) != 1 or any(chance <= 0 for chance, _ in trees):
            raise InputError("The trees' chances must be above 0 and sum to 1.")
        return cls(trees, table)

    def to_dot(self) -> str:
        """Return the trees in Graphviz's DOT language."""
        lines = ["digraph strategy {"]
        for number, (chance, tree) in enumerate(self.trees):
            if len(self.trees) > 1:
                lines.append(f"  draw -> t{number}n0 [label={_quoted(_chance(chance))}];")
            for index, node in enumerate(tree):
                name, shape = f"t{number}n{index}", "ellipse" if node.branches else "box"
                lines.append(f"  {name} [label={_quoted(self._action(node))}, shape={shape}];")
                lines.extend(
                    f"  {name} -> t{number}n{child} [label={_quoted(self._reward(reward))}];"
                    for reward, child in node.branches
                )
        return "\n".join([*lines, "}\n"])

    def __str__(self) -> str:
        return self.outline()

    def outline(self, ending: str = "answer") -> str:
        """Indent the first lines of the trees. `ending` is what to do with a leaf's arm."""
        lines = list(islice(self._lines(ending), _LINES + 1))
        if len(lines) > _LINES:
            lines[-1] = "  and more (see `to_dict()`)"
        return "\n".join(lines)

    def _lines(self, ending: str) -> Iterator[str]:
        for chance, tree in sorted(self.trees, key=lambda entry: -entry[0]):
            stack = [(1, f"with chance {_chance(chance)}: " if chance < 1 else "", 0)]
            while stack:
                level, label, index = stack.pop()
                yield f"{'  ' * level}{label}{self._action(tree[index], ending)}"
                shown = sorted(tree[index].branches, key=lambda b: bool(tree[b[1]].branches))
                for reward, child in reversed(shown[:_LINES]):
                    stack.append((level + 1, f"if {self._reward(reward)}: ", child))

    def _action(self, node: Node, ending: str = "answer") -> str:
        return f"{'pull' if node.branches else ending} {printable(self._table.arms[node.arm])}"

    def _plain(self, node: Node) -> dict[str, Any]:
        name = str(self._table.arms[node.arm])
        if not node.branches:
            return {"answer": name}
        return {"pull": name, "then": {self._reward(r): child for r, child in node.branches}}

    def _reward(self, reward: float) -> str:
        decimal, exact = repr(reward + 0.0).removesuffix(".0"), self._table.fraction(reward)
        return decimal if Fraction(decimal) == exact else str(exact)


def _read_tree(nodes: list[Any], arms: Mapping[str, int]) -> Tree:
    tree = []
    for index, node in enumerate(nodes):
        then = node.get("then", {})
        if not all(
            isinstance(child, int) and index < child < len(nodes) for child in then.values()
        ):
            raise InputError(f"Node {index} of a tree must lead only to nodes listed after it.")
        branches = sorted((to_float(reward, "A reward"), child) for reward, child in then.items())
        tree.append(Node(arms[node["pull" if then else "answer"]], tuple(branches)))
    if not tree:
        raise InputError("A tree needs at least one node.")
    return tuple(tree)


def _chance(chance: Fraction) -> str:
    return str(chance) if chance.denominator < 10**4 else figure(chance)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
