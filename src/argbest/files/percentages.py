"""A workbook stores 45% as 0.45. It is read as it is shown, and as a CSV file would have it."""

import functools
import io
import re
import zipfile
from typing import IO, Any
from xml.etree import ElementTree

from argbest.files.cells import Typed
from argbest.files.frames import to_cell

_MARK = "\ufdd0"  # Unicode keeps it out of all text, so it tells these cells from the user's own.
_LITERAL = re.compile(r'"[^"]*"|\\.')
_XLSX_NUMBER = re.compile(
    rb'<(?P<ns>(?:\w+:)?)c (?![^>]*\bt="[^n])(?P<facts>[^>]*?\bs="(?P<style>\d+)"[^>/]*)>\s*'
    rb"(?:<(?P=ns)f\b[^<]*(?:</(?P=ns)f>)?\s*)?<(?P=ns)v>(?P<value>[^<]+)<"
)
_ODS_PERCENTAGE = re.compile(rb'<table:table-cell\b[^>]*?office:value-type="percentage"[^>]*>')


def as_shown(stream: IO[bytes]) -> IO[bytes]:
    """Return an xlsx or ods file with its cells in percent marked, or itself if it has none.

    calamine gives no formats, so those cells are turned into text before it reads them.
    """
    with zipfile.ZipFile(stream) as archive:
        names, styles = archive.namelist(), _percent_styles(archive)
        sheets = [name for name in names if styles and "worksheets/" in name]
        mark = functools.partial(_XLSX_NUMBER.sub, functools.partial(_marked_xlsx, styles))
        if "content.xml" in names:
            sheets, mark = ["content.xml"], functools.partial(_ODS_PERCENTAGE.sub, _marked_ods)
        parts = {name: mark(archive.read(name)) for name in sheets}
        if not any(_MARK.encode() in part for part in parts.values()):
            return stream
        with zipfile.ZipFile(shown := io.BytesIO(), "w") as copy:
            for name in names:
                copy.writestr(name, parts.get(name) or archive.read(name))
    return shown


def shown_cell(value: Any) -> str:
    """Return a value of that file as the text of a cell."""
    is_marked = isinstance(value, str) and value.startswith(_MARK)
    return Typed(f"{100 * float(value[1:]):.13g}%") if is_marked else to_cell(value)


def is_shown_in_percent(cell: str) -> bool:
    """Tell whether a cell is a workbook's number in percent."""
    return isinstance(cell, Typed) and cell.endswith("%")


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = (each.attrib for each in styles.iterfind("{*}numFmts/*"))
    formats = {each["numFmtId"] for each in own if "%" in _LITERAL.sub("", each["formatCode"])}
    used = (each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/*"))
    return {style for style, number in enumerate(used) if number in {"9", "10", *formats}}


def _marked_xlsx(styles: set[int], cell: re.Match[bytes]) -> bytes:
    if int(cell["style"]) not in styles:
        return cell[0]
    facts, value = cell["facts"].replace(b't="n"', b""), _MARK.encode() + cell["value"]
    return b'<%sc %s t="str"><%sv>%s<' % (cell["ns"], facts, cell["ns"], value)


def _marked_ods(cell: re.Match[bytes]) -> bytes:
    text = cell[0].replace(b'"percentage"', b'"string"')
    return text.replace(b'office:value="', b'office:string-value="' + _MARK.encode())
