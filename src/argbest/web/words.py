"""The library's messages in the words of the page: options, trials and results, and no flags."""

import html
import re
from collections.abc import Iterable

from argbest.messages import QUOTED, for_pages
from argbest.schema import OPTIONS

LABELS = {keyword: option.label for keyword, option in OPTIONS.items()} | {
    "arms": "Options",
    "learner": "Method",
}
"""What the page calls each of the library's options."""

_GLOSSARY = {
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
_ARTICLE = r"(?i:\b(?:an?|the|this|larger|smaller) )"
_TERM = rf"({_ARTICLE})?\b(?i:({'|'.join(_GLOSSARY)})(s?))\b"
_CHOICES = r"(?<=Choose from: ).*?(?=\.(?: |$))"
_AT_RISK = re.compile(rf"{_TERM}|--|`|[.?;] ")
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
        names = [name for name in self._names if name in message][:_MOST_NAMES]
        own = [rf"{_ARTICLE}?(?<![\w-]){re.escape(name)}(?!\w)" for name in names]
        pattern = "|".join([_CHOICES, QUOTED, "“[^”]*”", *own, _TERM])
        return re.sub(pattern, _everyday, for_pages(message, label, names))

    def page(self, markup: str) -> str:
        """Reword a report's headings and sentences. Its tables' cells hold the user's own data."""

        def reworded(match: re.Match[str]) -> str:
            return match[1] + html.escape(self(html.unescape(match[2])))

        return _PROSE.sub(reworded, markup)


def label(option: str) -> str:
    """Name an option as the page does."""
    return f"“{LABELS.get(option, option.replace('_', ' ').capitalize())}”"


def _everyday(match: re.Match[str]) -> str:
    """Look a term up, and suit its article to it. Anything else that matched is kept."""
    before, word, plural = match.groups()
    if word is None:
        return match[0]
    new = _GLOSSARY[word.lower()] + plural
    if before is None:
        opens = new.startswith("the ") and match.string[: match.start()][-2:] in ("", ". ")
        return new[0].upper() + new[1:] if word[0].isupper() or opens else new
    new = new.removeprefix("the ")
    if before.lower() in ("a ", "an "):
        before = before[0] + ("n " if new[0] in "aeiou" else " ")
    return before + new
