"""The advice in messages. The library writes it for Python, and each front end respells it.

A message is plain text, so it can be joined to others, stored and sent as JSON. Within it, an
option is a keyword argument in backticks, and anything else that depends on the reader is a key
of `ADVICE`. Only those are ever respelled.
"""

import ast
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Advice(NamedTuple):
    """A phrase as the command line and a page say it. A page that cannot do it has None."""

    command: str
    page: str | None = None


SEE_ALL = " (see `to_dict()`)"
"""Follows a list that was cut short."""

ADVICE = {
    "`assume='factors'`": Advice("--assume factors", "a search over factors"),
    "`assume='history'`": Advice("--assume history", "“A new case like these”"),
    "`assume='nothing'`": Advice("--assume nothing", "“Assume nothing”"),
    "`assume='table'`": Advice("--assume table", "“It is one of these”"),
    "`over='blocks'`": Advice("--over blocks", "“Only these blocks matter”"),
    "repeat this with `correct=True`": Advice(
        "repeat this with --correct", "correct it under Results"
    ),
    "`study.amend(over='blocks')`": Advice(
        "`argbest amend STUDY --over blocks`", "“Only these blocks matter” under Changes"
    ),
    "`study.amend(assume='nothing')`": Advice(
        "`argbest amend STUDY --assume nothing`", "“Assume nothing” under Changes"
    ),
    "`study.amend(limit=...)`": Advice("`argbest amend STUDY --limit LIMIT`", "`argbest amend`"),
    "`study.amend(add_level=...)`": Advice("`argbest amend`", "“Add a level” under Changes"),
    "`study.add_earlier(results)`": Advice("argbest tell STUDY --file FILE --earlier --value"),
    "; `study.sheet()` lists them": Advice(", which `argbest export STUDY --pending` lists", ""),
    "`study.sheet()`": Advice("`argbest export STUDY --pending`"),
    "`more_blocks`": Advice("--blocks"),
    "`study.status()`": Advice("`argbest status`"),
    "`study.ask()`": Advice("`argbest ask`", "round"),
    "`study.ask(arm=...)`": Advice("`argbest ask STUDY --arm ARM`"),
    "`study.add_earlier(...)`": Advice("`argbest tell STUDY --arm ARM REWARD`"),
    "`study.add_known(...)`": Advice("`argbest tell STUDY --known FILE --block COL`"),
    "`study.amend(add_arm=...)`": Advice(
        "`argbest amend STUDY --add-arm NAME`", "“Add an option” under Changes"
    ),
    "`study.add_earlier`": Advice("--earlier"),
    "`study.sheet`": Advice("`argbest ask --file`"),
    "; `to_dict()` lists them": Advice(", which --json lists", ""),
    "raise the budget with `study.amend(budget=...)`": Advice(
        "raise the budget with --budget", "raise the budget under Changes"
    ),
    "tell the right value with `correct=True`": Advice(
        "tell the right value with --correct", "correct it under Results"
    ),
    "repeat it with `correct=True`": Advice("repeat it with --correct", "correct it under Results"),
    "use `force=True`": Advice("use --force"),
    "Declare it with `worst=`": Advice("Declare it with --worst VALUE", "Say what it should score"),
    "Give it in the mapping `outcomes`": Advice(
        "Give it as a column of the sheet, or with --outcome NAME=VALUE"
    ),
    "`Study.create`": Advice("`argbest start`"),
    "`Study.open`": Advice("`argbest status`, `argbest ask`"),
    "`Factors({NAME: LEVELS})`": Advice("--factor NAME=a,b,c", "“Factors”"),
    "`describe={NAME: FILE}`": Advice("--describe NAME=FILE"),
    ", or read that column with `read_table(outcomes=...)`": Advice("", ""),
    "`row_names=False`": Advice("--no-row-names", "“The first column is an option”"),
    "`noise='gaussian:SD'`": Advice("--noise gaussian:SD", "by how much repeats vary"),
    "use `top_share=`": Advice(
        "use --top-share", "start a study that asks for “One of the best few”"
    ),
    "add `correct=True`": Advice("add --correct", "correct it under Results"),
    "`cumulative=True`": Advice("--cumulative", "“Running totals”"),
    "`cumulative=False`": Advice("--no-cumulative", "“This period alone”"),
    "`plan(problem)`": Advice("argbest plan"),
    "`simulate(problem)`": Advice("argbest simulate"),
    "`simulate(problem, horizon=...)`": Advice("argbest simulate --horizon"),
    "`reproduce('hw')`": Advice("argbest reproduce hw"),
    "`characteristic_time(problem, scenario=NAME)`": Advice("--row NAME"),
    "`check(problem)`": Advice("--check"),
    "`query_complexity(problem)`": Advice("argbest measure queries"),
    "`query_complexity(problem).to_dict()`": Advice("argbest measure queries --json"),
    "`expected_pulls(problem).to_dict()`": Advice("argbest measure expected-pulls --json"),
    "`expected_pulls(problem).learner`": Advice(
        "argbest measure expected-pulls --json > FILE, and --learner optimal,file=FILE"
    ),
    ", or `find(resume=...)`": Advice("", ""),
    ", or `find(problem.replace(over='blocks'), ..., resume=...)`": Advice("", ""),
    ", or `find(problem.replace(over='blocks', assume='nothing', tolerance=0), ..., resume=...)`": (
        Advice("", "")
    ),
    SEE_ALL: Advice(" (see --json)", ""),
}
"""By their wording for Python: the calls, and the options that a page has its own words for."""

ADVICE |= {
    wording: Advice(wording, page)
    for wording, page in {
        "Tell it as abandoned, and it is issued again": "Mark it “Do it again”",
        "Tell that new trial as": "Mark that new trial as",
        "tell it as failed": "mark it as failed",
        "tell the trial as": "mark the trial as",
        "First tell": "First enter the results of trials",
        "Tell its reward": "Enter its reward",
        "Tell the pending": "Enter the pending",
        "Tell each period": "Enter each period",
        "Tell theirs": "Enter theirs",
        "; to see how many, give a guess as a one-row table": "",
        ", or a guess at the means as a one-row table": "",
        "state a guess, as in gaussian:SD": "if you can guess it, choose “By a known amount”",
        "noise, gaussian:": "noise, with an sd of ",
        "the table's rows": "the sheet's past cases",
    }.items()
}

Spelling = Callable[[str, Any], str]
"""Writes an option, given its keyword and its value. The value is None if none is advised."""

QUOTED = r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
_VALUE = rf"True|False|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|{QUOTED}"
_OPTION = rf"`(?P<keyword>[a-z][a-z_]*)=(?P<value>{_VALUE})?`"
_FLAG = r"(?<![\w'\"-])--(?P<flag>[a-z][a-z-]*[a-z])"  # As in verdicts of earlier releases.
_MARKED = re.compile("`|--|[.?;] ")
_LEFT_OUT, _BREAK = "\ue000", "\ue001"


def respelled(
    message: str, spell: Spelling, phrases: Mapping[str, str], names: Iterable[object] = ()
) -> str:
    """Respell a message's options and phrases. Quoted text and these names stay as they are."""
    own = {name: name for name in map(str, names) if _MARKED.search(name) and name in message}
    known = {**phrases, **own}
    literals = map(re.escape, sorted(known, key=len, reverse=True))

    def replace(match: re.Match[str]) -> str:
        if match[0] in known or not (match["keyword"] or match["flag"]):
            return known.get(match[0], match[0])
        if match["flag"]:
            return spell(match["flag"].replace("-", "_"), None)
        return spell(match["keyword"], _value(match["value"]))

    return re.sub("|".join([*literals, _OPTION, _FLAG, QUOTED]), replace, message)


def for_commands(message: str, names: Iterable[object] = ()) -> str:
    """Return a message with flags and shell commands as its advice."""
    if "`" not in message:
        return message
    phrases = {python: advice.command for python, advice in ADVICE.items()}
    return respelled(message, as_flag, phrases, names)


def as_flag(keyword: str, value: Any = None) -> str:
    """Write an option as it is typed in a shell."""
    flag = f"--{'no-' * (value is False)}{keyword.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {shlex.quote(str(value))}"


def for_pages(message: str, label: Callable[[str], str], names: Sequence[str] = ()) -> str:
    """Return a message with a page's advice, and without the clauses that a page cannot follow."""
    phrases = {
        wording: _LEFT_OUT if advice.page is None else advice.page
        for python, advice in ADVICE.items()
        for wording in (python, advice.command)
        if wording == python or (advice.page and "--" in wording)
    }

    def spell(keyword: str, value: Any) -> str:
        return label(keyword) + f" {value}" * (value is not None and not isinstance(value, bool))

    def mark(match: re.Match[str]) -> str:
        return _LEFT_OUT if match["code"] else match[0] + _BREAK * bool(match["end"])

    parts = [*map(re.escape, names), QUOTED, "(?P<code>`[^`]*`)", r"(?P<end>; |[.?] (?![a-z]))"]
    marked = re.sub("|".join(parts), mark, respelled(message, spell, phrases, names))
    text = ""
    for clause in marked.split(_BREAK):
        if _LEFT_OUT not in clause:
            text += clause
        elif text.endswith("; ") and not clause.endswith("; "):
            text = f"{text[:-2]}. "
    return text.strip() or marked.replace(_LEFT_OUT, "this").replace(_BREAK, "")


def renamed(message: str, name: Callable[[str], str]) -> str:
    """Return a message with `name(keyword)` in place of each option's keyword or flag."""

    def replace(match: re.Match[str]) -> str:
        return name(match["flag"].replace("-", "_")) if match["flag"] else match[0]

    return re.sub(f"{_FLAG}|{QUOTED}", replace, respelled(message, as_flag, {}))


def first_option(message: str) -> str | None:
    """Return the keyword of the first option in a message."""
    for match in re.finditer(f"{_OPTION}|{_FLAG}|{QUOTED}", message):
        if option := match["keyword"] or match["flag"]:
            return option.replace("-", "_")
    return None


def _value(text: str | None) -> Any:
    try:
        return text and ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text
