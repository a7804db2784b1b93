"""A message's markup, which lets each front end word the advice in it and nothing else.

A message is written for Python. What depends on its reader stands in backticks, as a `Reference`.
Each front end has a `Spelling` for references, and passes the rest on as it is. So a message is
still text, which can be joined to others, stored in a study and sent as JSON.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
_REFERENCE = rf"`(?P<code>[A-Za-z][\w.]*(?:[=(](?:{_QUOTED}|[^`\n])*+)?)`"


class Message(str):
    """A message that keeps its template apart from its fields, which are then never read."""

    template: str
    fields: dict[str, Any]

    @classmethod
    def of(cls, template: str, /, **fields: Any) -> "Message":
        """Fill in a template, as `str.format` does."""
        message = cls(template.format_map(fields))
        message.template, message.fields = template, fields
        return message


class Reference(NamedTuple):
    """An option, such as `top=3`; a call, such as `study.sheet()`; or a call with one option.

    `code` is all of it. The `value` is None where only the option is named.
    """

    code: str
    call: str
    keyword: str
    value: Any

    @classmethod
    def of(cls, code: str) -> "Reference":
        """Read one. A call may be followed by " or " and another, which only Python offers."""
        if "=" in code and code.partition("=")[0].isidentifier():
            call, argument = "", code
        else:
            call, _, argument = code.partition(" or ")[0].removesuffix(")").partition("(")
        keyword, equals, value = argument.partition("=")
        if not (equals and keyword.isidentifier()):
            return cls(code, call, "", None)
        try:
            return cls(code, call, keyword, ast.literal_eval(value))
        except (SyntaxError, ValueError):
            return cls(code, call, keyword, None)

    def valued(self, name: str) -> str:
        """Return a name for the option, followed by any value that is more than on or off."""
        is_bare = self.value in (None, ...) or isinstance(self.value, bool)
        return name if is_bare else f"{name} {self.value}"


Spelling = Callable[[Reference], str | None]
"""Words a reference for one kind of reader, or returns None to leave it as Python has it."""


def parts(message: str, names: Iterable[object] = ()) -> Iterator[str | Reference]:
    """Split a message into text and references. A quoted value, or one of these names, is text."""
    own = [name for name in map(str, names) if "`" in name and name in message]
    tokens = [*map(re.escape, sorted(own, key=len, reverse=True)), _REFERENCE, _QUOTED]
    end = 0
    for token in re.finditer("|".join(tokens), message):
        if token["code"]:
            yield message[end : token.start()]
            yield Reference.of(token["code"])
            end = token.end()
    yield message[end:]


def worded(message: str, spell: Spelling, names: Iterable[object] = ()) -> str:
    """Return a message with each reference in a reader's own words."""
    if "`" not in message:
        return message
    if isinstance(message, Message):
        return worded(message.template, spell).format_map(message.fields)
    return "".join(
        part if isinstance(part, str) else spell(part) or f"`{part.code}`"
        for part in parts(message, names)
    )
