"""Tick labels that never collide, whatever size a panel is drawn at."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedFormatter, Formatter, FuncFormatter, LogLocator

_LINE = 1.22  # The height of a line of text, as a share of the font's size.
_GAP = 0.6  # Between labels that stand side by side, likewise.
_LEAST_SIZE = 5.5  # Points.


class Fitted(Formatter):
    """Gives the labels of another formatter, and at each drawing blanks those that have no room."""

    axis: Any

    def __init__(self, plain: Formatter) -> None:
        self.plain = plain

    def __call__(self, value: float, pos: int | None = None) -> str:
        return self.plain(value, pos)

    def format_ticks(self, values: list[float]) -> list[str]:
        labels, places = self.plain.format_ticks(values), self.places(values)
        if len(places) < 2:
            return labels
        size = self.font_size(labels, places)
        if self.room(labels, places) >= size:
            return labels
        step = size * max(self.extent(labels[tick]) for tick in places)
        kept: list[int] = []
        for tick, place in places.items():
            if not kept or place - places[kept[-1]] >= step:
                kept.append(tick)
        return [label if tick in kept else "" for tick, label in enumerate(labels)]

    def font_size(self, labels: list[str], places: dict[int, float]) -> float:
        """Return the size that the labels are to be drawn at."""
        return float(self.axis.majorTicks[0].label1.get_fontsize())

    def places(self, values: list[float]) -> dict[int, float]:
        """Return how many points along the axis each tick in view lies, in that order."""
        axes, scale = self.axis.axes, self.axis.get_transform().transform
        pixels = axes.bbox.width if self.axis.axis_name == "x" else axes.bbox.height
        low, high = scale(self.axis.get_view_interval())
        shares = sorted(enumerate((scale(values) - low) / (high - low)), key=lambda item: item[1])
        length = pixels * 72 / axes.figure.dpi
        return {tick: share * length for tick, share in shares if -1e-9 <= share <= 1 + 1e-9}

    def room(self, labels: list[str], places: dict[int, float]) -> float:
        """Return the largest font size at which no label meets its neighbour."""
        return min(
            2 * (places[b] - places[a]) / (self.extent(labels[a]) + self.extent(labels[b]))
            for a, b in itertools.pairwise(places)
        )

    def extent(self, label: str) -> float:
        """Return a label's length along the axis, as a share of the font's size."""
        text, lines = self.axis.majorTicks[0].label1, label.split("\n")
        if self.axis.axis_name == "y" or text.get_rotation():
            return _LINE * len(lines)
        return _GAP + max(_width(line, tuple(text.get_fontfamily())) for line in lines)


class FittedNames(Fitted):
    """A missing name cannot be inferred, so names turn upright and shrink before any goes."""

    def __init__(self, names: Sequence[str], size: float) -> None:
        super().__init__(FixedFormatter(names))
        self.size = size

    def font_size(self, labels: list[str], places: dict[int, float]) -> float:
        every = (getattr(ax, f"{self.axis.axis_name}axis") for ax in self.axis.figure.figure.axes)
        sharing = [axis for axis in every if axis.get_major_formatter() is self] or [self.axis]
        texts = [tick.label1 for axis in sharing for tick in axis.get_major_ticks(len(labels))]
        if self.axis.axis_name == "x" and self.room(labels, places) < self.size:
            for text in texts:  # They stay upright, so that the layout settles.
                text.set_rotation(90)
        size = max(min(self.size, self.room(labels, places)), _LEAST_SIZE)
        for text in texts:
            text.set_fontsize(size)
        return size


def plain_ticks(axis: Axis) -> None:
    """Write an axis's numbers out, with enough of them if it is logarithmic and short."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log":
        if high < 300 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter("")
    axis.set_major_formatter(FuncFormatter(lambda value, _: _written(value)))


def _written(value: float) -> str:
    if value == 0 or 1e-4 <= abs(value) < 1e7:
        return f"{value:,.10g}"
    mantissa, exponent = f"{value:.9e}".split("e")
    return f"{float(mantissa):.10g}e{int(exponent)}"


@functools.lru_cache(maxsize=4096)
def _width(text: str, family: tuple[str, ...]) -> float:
    font = FontProperties(family=list(family), size=1)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
