"""The library's messages in the words of the page: options, trials and results, and no flags."""

import html
import re
from collections.abc import Iterable

from argbest.messages import ADVICE, QUOTED, as_flag, renamed, respelled
from argbest.schema import OPTIONS

LABELS = {keyword: option.label for keyword, option in OPTIONS.items()} | {
    "arms": "Options",
    "no_row_names": "The first column is an option",
    "learner": "Method",
}
"""What the page calls each of the library's options."""

_PHRASES = {python: advice.page for python, advice in ADVICE.items() if advice.page}
_ADVICE = {
    r"[;,]? or use --force, which gives up the guarantee for good": "",
    r", which `argbest [^`]*` lists": "",
    r"\(in Python[^()]*(\(\))?\)|\(In Python[^()]*\)": "",
    r"(tell the right value|repeat this|repeat it) with --correct": "correct it under Results",
    r"raise the budget with --budget": "raise the budget under Changes",
    r"Declare it with --worst VALUE": "Say what it should score",
    r"Tell it as abandoned, and it is issued again": "Mark it “Do it again”",
    r"([Tt])ell (it|the trial|that new trial) as (?=failed|abandoned|lost)": lambda m: (
        f"{'M' if m[1] == 'T' else 'm'}ark {m[2]} as "
    ),
    r" Give it as a column of the sheet, or with --outcome .*": "",
    r"noise, gaussian:([\d.e+-]+),": r"sd of \1",
    r"with a larger --noise": "and say that repeats vary more",
    r"; to see how many, give a guess as a one-row table": "",
    r", or a guess at the means as a one-row table": "",
    r"state a guess, as in gaussian:SD": "if you can guess it, choose “By a known amount”",
    r"\beps = ": "an eps of ",
    r"use --top-share": "start a study that asks for “One of the best few”",
    r": --noise none, bernoulli[^.]*\.( Or compare medians[^.]*\.)?": ".",
    r"`argbest amend STUDY --assume nothing`": "“Assume nothing” under Changes",
    r"`argbest amend STUDY --over blocks`": "“Only these blocks matter” under Changes",
    r",? or (give )?find\(.*?resume=\.\.\.\)": "",
    r"--assume nothing": "“Assume nothing”",
    r"--assume history": "“A new case like these”",
    r"--assume table": "“It is one of these”",
    r"--assume factors": "a search over factors",
    r"--over blocks": "“Only these blocks matter”",
    r"--noise gaussian:SD": "by how much repeats vary",
    r"\(see --json\)|, which --json lists": "",
    r" with the learner [\w,=.-]*\w": "",
    r"\bFirst tell\b": "First enter the results of trials",
    r"\bTell (its|the|their)\b": r"Enter \1",
    r"the next `ask`": "the next round",
    r"\b(the|a) table's rows\b": r"\1 sheet's past cases",
    r"\bnew scenario": "new case",
}
_WORDS = {
    "arm": "option",
    "pull": "trial",
    "pulled": "tried",
    "reward": "result",
    "scenario": "case",
    "learner": "method",
    "eps": "the margin",
    "delta": "the chance of error",
    "sd": "standard deviation",
    "bernoulli": "yes or no",
    "abandoned": "lost",
}
_JARGON = re.compile(rf"\b(?:(an?|the|this|larger|smaller) )?({'|'.join(_WORDS)})(s?)\b", re.I)
_COMMAND = re.compile(r"`|\bargbest [a-z]+ STUDY|\b[Ii]n Python\b|\bcommand line\b")
_CLAUSE = re.compile(r"(?<=[.?]) +(?=[A-Z(`“\ue000])|(?<=;) ")
_PLACEHOLDER = re.compile(r"(?<=”) (?:VALUE|COLS?|FILE|NAME|NUMBER|ARM|SD|[NKVEQ])\b")
_CHOICES = r"(?<=Choose from: ).*?(?=\.(?: |$))"
_AT_RISK = re.compile(rf"{_JARGON.pattern}|--|`|[.?;] |  |argbest|Python|[Tt]ell", re.I)
_KEPT = re.compile("\ue000(\\d+)\ue001")
_PROSE = re.compile(
    r"((?:<(?:title|h\d|p|d[td]|th|figcaption|summary|a)\b[^>]*>|</strong>)\s*)([^<]*[^<\s])"
)
_MOST_NAMES = 2000


class Wording:
    """Rewords messages, and leaves these names and all quoted text as their owner wrote them."""

    def __init__(self, names: Iterable[object] = ()) -> None:
        risky = {text for text in map(str, names) if _AT_RISK.search(text)}
        self._names = sorted(risky, key=len, reverse=True)

    def __call__(self, message: str) -> str:
        kept: list[str] = []

        def keep(match: re.Match[str]) -> str:
            kept.append(match[0])
            return f"\ue000{len(kept) - 1}\ue001"

        message = respelled(message, as_flag, _PHRASES, self._names)
        names = [re.escape(name) for name in self._names if name in message][:_MOST_NAMES]
        own = [_CHOICES, QUOTED, "\ue000", *(rf"(?<![\w-]){name}(?!\w)" for name in names)]
        text = re.sub("|".join(own), keep, message)
        for pattern, advice in _ADVICE.items():
            text = re.sub(pattern, advice, text)  # type: ignore[call-overload]
        text = renamed(_without_commands(text), label)
        parts = re.split("(“[^”]*”)", _PLACEHOLDER.sub("", text))
        parts[::2] = [_JARGON.sub(_everyday, part) for part in parts[::2]]
        text = re.sub(r" +([.,;])(?= |$)", r"\1", " ".join("".join(parts).split()))
        text = re.sub(r"(^|\. )the (?=margin|chance of error)", r"\1The ", text)
        return _KEPT.sub(lambda match: kept[int(match[1])], text)

    def page(self, markup: str) -> str:
        """Reword a report's headings and sentences. Its tables' cells hold the user's own data."""

        def reworded(match: re.Match[str]) -> str:
            return match[1] + html.escape(self(html.unescape(match[2])))

        return _PROSE.sub(reworded, markup)


def label(option: str) -> str:
    """Name an option as the page does."""
    return f"“{LABELS.get(option, option.replace('_', ' ').capitalize())}”"


def _without_commands(text: str) -> str:
    """Drop each clause that tells the reader to type something, unless nothing else is said."""
    clauses = _CLAUSE.split(text)
    left = [clause for clause in clauses if not _COMMAND.search(clause)]
    left = left or [re.sub(r"`[^`]*`?|\bargbest [a-z]+ STUDY.*", "the study's page", clauses[0])]
    return re.sub(r";(?= [A-Z]|$)", ".", " ".join(left))


def _everyday(match: re.Match[str]) -> str:
    before, word, plural = match.groups()
    new = _WORDS[word.lower()] + plural
    if before is None:
        return new[0].upper() + new[1:] if word[0].isupper() else new
    new = new.removeprefix("the ")
    if before.lower() in ("a", "an"):
        before = before[0] + "n" * (new[0] in "aeiou")
    return f"{before} {new}"
