"""A decision tree, read from left to right."""

import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from argbest.errors import InputError
from argbest.measures import Regret
from argbest.reports.plots.canvas import BLUE, GREY, INK, VERBATIM, WIDTH, canvas, figure_of
from argbest.reports.plots.names import short_names
from argbest.results import figure
from argbest.solvers.result import Measure
from argbest.solvers.trees import Node, Strategy, Tree

_MOST_ROWS, _MOST_BRANCHES = 44, 24
_MOST_LETTERS = 135  # Across the figure.
_LETTER, _ROW = 0.073, 0.27  # Inches.
_LOOKS: dict[str, dict[str, Any]] = {
    "pull": {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": BLUE},
    "end": {"boxstyle": "square,pad=0.3", "facecolor": "#d9ebf7", "edgecolor": "none"},
    "cut": {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": GREY, "ls": ":"},
}


@dataclass
class _Box:
    """A step as drawn. `edge` is the reward or the chance that leads to it."""

    edge: str
    text: str
    look: str
    level: int
    place: tuple[Tree, int] | None = None
    children: list["_Box"] = field(default_factory=list)
    row: float = 0

    def walk(self) -> Iterator["_Box"]:
        """Yield the boxes from here down, each after its children."""
        for child in self.children:
            yield from child.walk()
        yield self


def decision_tree(result: Strategy | Measure, *, ax: Axes | None = None) -> Figure:
    """Draw a strategy, or that of a measure. Rewards label the branches, and answers are shaded.

    A large tree is drawn from its root as far as fits, and a dotted box stands for the rest.

    Args:
        result: A `Strategy`, or a measure that has one.
        ax: Where to draw; by default on a new figure.

    Examples:
        >>> problem = Problem(gallery.needle(k=3), eps=0.1, noise="none")
        >>> plots.decision_tree(measures.query_complexity(problem)).savefig("tree.png")
    """
    strategy = result if isinstance(result, Strategy) else getattr(result, "strategy", None)
    if strategy is None:
        raise InputError("This has no decision tree. Try measures.query_complexity, without noise.")
    root = _Unfolding(strategy, "stay with" if isinstance(result, Regret) else "answer").root()
    boxes, rows = list(root.walk()), itertools.count()
    for box in boxes:
        box.row = (box.children[0].row + box.children[-1].row) / 2 if box.children else next(rows)
    height, columns = next(rows), _columns(boxes)
    letters = columns[-1][2] + 2
    ax = canvas(ax, 0.3 + _ROW * height, max(WIDTH / 2, _LETTER * letters + 0.2))
    for box in boxes:
        _draw(ax, box, columns)
    ax.set(xlim=(0, letters), ylim=(height - 0.4, -0.8), xticks=[], yticks=[])
    ax.set_axis_off()
    return figure_of(ax)


class _Unfolding:
    """Turns trees whose branches share nodes into boxes, nearest the root first."""

    def __init__(self, strategy: Strategy, ending: str) -> None:
        self.strategy, self.ending = strategy, ending
        arms = sorted({node.arm for _, tree in strategy.trees for node in tree})
        names = short_names([strategy._table.arms[arm] for arm in arms], 30)
        self.names = dict(zip(arms, names, strict=True))

    def root(self) -> _Box:
        trees = sorted(self.strategy.trees, key=lambda entry: -entry[0])
        root = self._box("", trees[0][1], 0, 0)
        if len(trees) > 1:
            chances = [f"chance {c if c.denominator < 1000 else figure(c)}" for c, _ in trees]
            drawn = [self._box(c, tree, 0, 1) for c, (_, tree) in zip(chances, trees, strict=True)]
            root = _Box("", "draw", "pull", 0, children=_at_most(drawn, 8, "trees"))
        waiting = deque(root.children or [root])
        while waiting:
            if (box := waiting.popleft()).place is None:
                continue
            box.children = self._children(*box.place, box.level + 1)
            boxes = list(root.walk())
            rows = sum(not each.children for each in boxes)
            if rows > _MOST_ROWS or _columns(boxes)[-1][2] > _MOST_LETTERS:
                box.children, box.text, box.look = [], box.text + " …", "cut"
            waiting += box.children
        return root

    def _box(self, edge: str, tree: Tree, index: int, level: int) -> _Box:
        name = self.names[tree[index].arm]
        if tree[index].branches:
            return _Box(edge, f"pull {name}", "pull", level, (tree, index))
        return _Box(edge, f"{self.ending} {name}", "end", level)

    def _children(self, tree: Tree, index: int, level: int) -> list[_Box]:
        ranks: dict[int, list[int]] = {}
        for rank, (_, child) in enumerate(tree[index].branches):
            ranks.setdefault(child, []).append(rank)
        words = self._rewards(tree[index])
        boxes = [self._box(_either(words, r), tree, c, level) for c, r in ranks.items()]
        return _at_most(boxes, _MOST_BRANCHES, "branches")

    def _rewards(self, node: Node) -> list[str]:
        """Write the rewards exactly if that is short, or else in digits enough to differ."""
        exact = [self.strategy._reward(reward) for reward, _ in node.branches]
        for digits in (4, 8) if max(map(len, exact)) > 8 else ():
            words = [f"{reward + 0.0:.{digits}g}" for reward, _ in node.branches]
            if len(set(words)) == len(words):
                return words
        return exact


def _at_most(boxes: list[_Box], most: int, kind: str) -> list[_Box]:
    if len(boxes) <= most:
        return boxes
    rest = _Box("", f"{len(boxes) - most + 1:,} more {kind}", "cut", boxes[0].level)
    return [*boxes[: most - 1], rest]


def _either(words: list[str], ranks: list[int]) -> str:
    """Name the rewards that lead one way."""
    if len(ranks) <= 2:
        return " or ".join(words[rank] for rank in ranks)
    if ranks[-1] - ranks[0] == len(ranks) - 1:
        return f"{words[ranks[0]]} to {words[ranks[-1]]}"
    return f"{len(ranks):,} values in {words[ranks[0]]} to {words[ranks[-1]]}"


def _columns(boxes: list[_Box]) -> list[tuple[float, float, float]]:
    """Return, in letters, where each level's branches fork, and its boxes start and end."""
    columns, end = [], 0.0
    for level in range(1 + max(box.level for box in boxes)):
        own = [box for box in boxes if box.level == level]
        start = end + (max(len(box.edge) for box in own) + 3 if level else 1)
        columns.append((end, start, end := start + max(len(box.text) for box in own) + 2))
    return columns


def _draw(ax: Axes, box: _Box, columns: list[tuple[float, float, float]]) -> None:
    fork, start, end = columns[box.level]
    style: dict[str, Any] = {"color": INK, **VERBATIM}
    ax.text(start, box.row, box.text, va="center", size=8.5, bbox=_LOOKS[box.look], **style)
    if box.edge:
        ax.text(fork + 0.7, box.row - 0.04, box.edge, va="bottom", size=8, **style)
    if box.children:
        rows = [child.row for child in box.children]
        stops = [columns[box.level + 1][1]] * len(rows)
        ax.hlines([box.row, *rows], [start] + [end] * len(rows), [end, *stops], GREY, linewidth=1)
        ax.vlines(end, rows[0], rows[-1], GREY, linewidth=1)
