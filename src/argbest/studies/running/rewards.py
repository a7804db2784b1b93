"""Find the reward in the last MiB that a command printed, ignoring colour codes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from argbest.errors import InputError
from argbest.exact import to_float

_NAME_IT = "name the reward with --reward-key or --reward-pattern"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_DECIMAL = re.compile(r"[-+\u2212]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_COUNTER = re.compile(r"\d+ */ *\d+")
_OBJECT_START = re.compile(r"^[ \t]*(?=\{)", re.MULTILINE)
_NUMBER_BEGUN = re.compile(r"(\d|(?<!\.)\.|(?<![^\s=:eE])[-\u2212])\Z")
_NUMBER_GOES_ON = re.compile(r"(?<=[\d.])(\.?\d|[eE][-+]?\d)")


class Outcome(NamedTuple):
    """A reward, or else why there is none."""

    reward: float | None
    failure: str = ""
    stops_run: bool = False
    """The fault is not the arm's, so the trial must stay pending."""
    warning: str = ""
    repeats: int = 0
    """How often the trial was run again, since the machine had paused under it."""
    stopped: bool = False
    """The trial was cut short, so its time is at least the reward."""
    outcomes: dict[str, float] | None = None
    """The other outcomes, which limits are on."""
    text: str | None = None
    """What was printed in the reward's place, which may be a vote."""


@dataclass(frozen=True)
class RewardReader:
    """Reads the value of a JSON `key`, the last match of a `pattern`, or else the last line."""

    key: str | None = None
    pattern: str | None = None

    def __post_init__(self) -> None:
        if "" in (self.key, self.pattern):
            raise InputError("--reward-key and --reward-pattern cannot be empty.")
        try:
            groups = re.compile(self.pattern or "").groups
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f"--reward-pattern is no regular expression: {error}.") from None
        if groups > 1:
            raise InputError(
                f"--reward-pattern has {groups} groups. Put ( ) around the reward alone, and "
                "write the others as (?: )."
            )

    def read(self, output: str) -> Outcome:
        """Return the reward in the output of a command that ended well."""
        output = _COLOUR.sub("", output).replace("\r\n", "\n")
        if self.key is not None:
            return _by_key(output, self.key)
        return _last_line(output) if self.pattern is None else _by_pattern(output, self.pattern)


def with_outcomes(outcome: Outcome, output: str, names: Sequence[str]) -> Outcome:
    """Add the values of these JSON keys to a reward. A trial that lacks one has failed."""
    if outcome.reward is None or not names:
        return outcome
    values = {}
    for name in names:
        if (found := RewardReader(name).read(output)).reward is None:
            return found
        values[name] = found.reward
    return outcome._replace(outcomes=values)


def _last_line(output: str) -> Outcome:
    *before, last = [line.strip() for line in output.strip().splitlines()] or [""]
    if not last:
        return Outcome(None, "it printed nothing (to time it, use --wall-time)")
    # Neither may be scored as a failure: the arm's true reward may stand on the line before.
    if _COUNTER.fullmatch(last):
        return _unclear(
            f"its last line, {last[:60]!r}, may be a count of progress. Print the reward last "
            f"and as a decimal, or {_NAME_IT} (for a fraction: --reward-pattern '\\d+/\\d+')"
        )
    if "\r" in output.rpartition(last)[2] or output.rstrip().removesuffix(last).endswith("\r"):
        return _unclear(
            f"its last line, {last[:60]!r}, is redrawn in place, as a display of progress is. "
            f"Print the reward last and on its own line, or {_NAME_IT}"
        )
    outcome = _number(last, "its last line of output")
    if outcome.reward is not None and any(map(_DECIMAL.fullmatch, before)):
        return outcome._replace(
            warning="The command prints several bare numbers, and the last one is taken. If a "
            f"trial can end before it prints its reward, {_NAME_IT}."
        )
    return outcome


def _by_key(output: str, key: str) -> Outcome:
    values = [value for record in _objects(output) for value in _values_at(record, key)]
    if not values:
        return Outcome(None, f"it printed no JSON object with the key {key!r}")
    last = int(values[-1]) if isinstance(values[-1], bool) else values[-1]
    return _number(last if isinstance(last, str) else json.dumps(last), f"the value of {key!r}")


def _objects(output: str) -> Iterator[Any]:
    """Yield the JSON objects that begin a line, and are not inside another."""
    decoder, end = json.JSONDecoder(), 0
    while start := _OBJECT_START.search(output, end):
        try:
            record, end = decoder.raw_decode(output, start.end())
        except (ValueError, RecursionError):
            end = start.end() + 1
        else:
            yield record


def _values_at(record: Any, path: str) -> Iterator[Any]:
    """Yield the value at a dotted path, if there is one. A key may itself hold dots."""
    if isinstance(record, list | dict):
        for key, value in record.items() if isinstance(record, dict) else enumerate(record):
            if path == str(key):
                yield value
            elif path.startswith(f"{key}."):
                yield from _values_at(value, path.removeprefix(f"{key}."))


def _by_pattern(output: str, pattern: str) -> Outcome:
    matches = list(re.finditer(pattern, output, re.MULTILINE))
    if not matches:
        return Outcome(None, f"nothing that it printed matches '{pattern}'")
    match, group = matches[-1], matches[-1].re.groups
    text, (start, end) = match[group] or "", match.span(group)
    outcome = _number(text, "what the pattern matched")
    is_part = _NUMBER_BEGUN.search(output[max(start - 2, 0) : start]) or _NUMBER_GOES_ON.match(
        output, end
    )
    if outcome.reward is not None and is_part:
        around = output[max(start - 12, 0) : end + 12].strip()
        return _unclear(
            f"the pattern takes {text[:60]!r}, which is only part of the number in {around[:90]!r}."
            " Match all of it, as (\\S+) does"
        )
    return outcome


def _number(text: str, what: str) -> Outcome:
    try:
        if "_" not in text:  # Python would read the name 2024_01 as a number.
            return Outcome(to_float(text, "A reward"), text=text)
    except InputError:
        pass
    return Outcome(None, f"{what}, {text[:60]!r}, is no number", text=text)


def _unclear(why: str) -> Outcome:
    return Outcome(None, why, stops_run=True)
