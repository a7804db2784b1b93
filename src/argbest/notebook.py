"""Any result as HTML for a notebook, made from the text that it prints.

A result lays its text out with a few shared functions. While it is being shown here, those note
the paragraphs and tables that they make, so no result needs a second description of itself.
"""

import html
import re
from collections.abc import Sequence
from contextvars import ContextVar

Rows = Sequence[Sequence[str]]

_PIECES: ContextVar[dict[str, str] | None] = ContextVar("pieces", default=None)
_SIDES = {"<": "left", ">": "right"}


def laid_out(text: str, rows: Rows = (), sides: str = "") -> str:
    """Return a wrapped paragraph or a table as it is, and note its HTML if that is wanted.

    A table's first row is its header. `sides` has "<" or ">" for each column.
    """
    if (pieces := _PIECES.get()) is not None and text:
        pieces[text] = _table(rows, sides) if rows else f"<p>{html.escape(text)}</p>"
    return text


def as_html(result: object) -> str:
    """Return `str(result)` with real paragraphs and tables. All of its text is escaped."""
    pieces: dict[str, str] = {}
    token = _PIECES.set(pieces)
    try:
        text = str(result)
    finally:
        _PIECES.reset(token)
    known = "|".join(map(re.escape, sorted(pieces, key=len, reverse=True)))
    parts = re.split(f"^({known})$", text, flags=re.MULTILINE)
    shown = (pieces.get(part) or _as_it_is(part.strip("\n")) for part in parts if part.strip())
    # These classes keep MathJax from reading a name's dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(shown)}</div>'


def _as_it_is(text: str) -> str:
    """Keep the spacing of text that was laid out by hand, such as a decision tree."""
    tag = "pre" if "\n" in text else "p"
    return f"<{tag}>{html.escape(text)}</{tag}>"


def _table(rows: Rows, sides: str) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        span = f' colspan="{len(sides)}"' * (len(cells) < len(sides))
        return "".join(
            f'<{tag}{span} style="text-align: {_SIDES[side]}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=False)
        )

    body = "".join(f"<tr>{line(cells, 'td')}</tr>" for cells in rows[1:])
    return f"<table><thead><tr>{line(rows[0], 'th')}</tr></thead><tbody>{body}</tbody></table>"
