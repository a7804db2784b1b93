"""Lists of names typed on the command line, as for --arms and --blocks."""

import re
from collections.abc import Sequence

from argbest.errors import InputError

MAX_NAMES = 1_000_000

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_RANGE = re.compile(r"([^0-9]*?)(-?[0-9]{1,18}) ?\.\. ?\1?(-?[0-9]{1,18})")
_OTHER_RANGE = re.compile(r"[-.0-9]*[0-9]\.\.[-.0-9]+|\w\.\.\w|\.{2,}|\N{HORIZONTAL ELLIPSIS}")


def split_names(texts: Sequence[str], option: str) -> list[str]:
    """Split at commas outside quotes and brackets, and count through ranges such as 1..8."""
    from argbest.files.cells import clean

    names: list[str] = []
    for text in texts:
        held: list[str] = []
        for piece in re.split(r"(?<!\\),", text):
            held.append(piece)
            name = clean(",".join(held))
            if quoted := _QUOTED.fullmatch(name):
                names.append(clean(quoted[1].replace('""', '"')))
            elif name.startswith('"') or sum(map(name.count, "([{")) > sum(map(name.count, ")]}")):
                continue
            else:
                names += _counted(name.replace("\\,", ","), option, MAX_NAMES - len(names))
            held = []
        if held or not all(names):
            raise InputError(
                f"{option} takes names with commas between them, not {text!r}. Put a name in "
                f"double quotes if it has a comma or an open bracket: {option} 'A,B,\"C, slow\"'"
            )
    return names


def _counted(name: str, option: str, room: int) -> list[str]:
    if (span := _RANGE.fullmatch(name)) and 0 <= int(span[3]) - int(span[2]) < room:
        return [f"{span[1]}{number}" for number in range(int(span[2]), int(span[3]) + 1)]
    if span or _OTHER_RANGE.fullmatch(name):
        raise InputError(
            f"In {option}, a range counts upwards through at most {MAX_NAMES:,} whole numbers, as "
            f"1..8 or q1..q8 does. Write out {name!r}, or put it in double quotes if it is a name."
            + " For any number between two ends, write LO:HI."
            * option.startswith("--factor")
        )
    return [name]
