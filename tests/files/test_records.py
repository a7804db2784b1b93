import contextlib
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argbest import InputError, read_table

LONG = pd.DataFrame({"task": ["01", "01", "b", "b"], "model": [7, 8] * 2, "v": [0.1, 2, 3, None]})
WIDE = pd.DataFrame({"A": [0.1, 3], "B": [2, None]}, index=["x", "y"])
NAMED = {"scenario": "task", "arm": "model", "value": "v"}
ARFF = """\
% Runs
@RELATION runs
@attribute task string
@attribute 'model' {7, 8}
@attribute day date "yyyy-MM-dd"
@attribute v integer
@data
01,7,2024-01-02,0.1
'01',8,2024-01-02,2
% A remark
b,7,2024-01-03,3
b,8,?,?
"""
FORMS = {
    **{o: LONG.to_json(orient=o) for o in ("records", "columns", "index", "split", "table")},
    "lines": LONG.to_json(orient="records", lines=True),
    "windows": LONG.to_json(orient="records", lines=True)
    .replace("\n", "\r\n\r\n")
    .encode("utf-16"),
    "lists": json.dumps(LONG.to_dict("list"), indent=2),
    "rows": json.dumps([list(LONG), *LONG.to_numpy().tolist()]),
    "under a key": json.dumps({"version": 1, "run": {"results": LONG.to_dict("records")}}),
    "arff": ARFF,
    "parquet": LONG.astype({"v": "float32"}).to_parquet(),
    "indexed parquet": LONG.set_index(["task", "model"]).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_table(read, form):
    table = read(FORMS[form], **NAMED)
    assert (table.scenarios, table.arms) == (("01", "b"), ("7", "8"))
    np.testing.assert_array_equal(table.means, [[0.1, 2], [3, np.nan]])


@pytest.mark.parametrize("saved", [WIDE.to_json(), WIDE.to_json(orient="split"), WIDE.to_parquet()])
def test_a_wide_frame_keeps_its_labels(read, saved):
    table = read(saved)
    assert (table.scenarios, table.arms) == (("x", "y"), ("A", "B"))
    np.testing.assert_array_equal(table.means, WIDE)


def test_nested_keys_are_columns_and_a_list_is_replicates(read):
    runs = [{"job": {"id": "a"}, "times": [0.2, 0.4]}, {"job": {"id": "b"}, "times": [1]}]
    for saved in (json.dumps({"results": runs}), pd.DataFrame(runs).to_parquet()):
        table = read(saved, arm="job.id", value="times")
        assert (table.means.tolist(), len(table.replicates.value)) == ([[0.3, 1]], 3)
    two = json.dumps({"old": runs, "new": runs[:1]})
    assert read(two, sheet="new", arm="job.id").arms == ("a",)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ('{"a": 1}\n{"a": 2,}\n', "Line 2, character 9"),
        ('{"a": 1}\n{"a": 2, "a": 3}\n', "'a' twice"),
        ('{"a": [1, 2], "b": [1]}', "list of records"),
        ('{"a": [{"x": 1}], "b": [{"x": 1}]}', "`sheet=`"),
        ("[" * 100_000, "too deeply"),
        (ARFF.replace("b,7", "b,9"), "not valid ARFF"),
        (FORMS["parquet"][:-9], "damaged"),
    ],
    ids=range(7),
)
def test_refusals(refusal, saved, words):
    assert words in refusal(saved)


def test_too_many_cells_are_refused(refusal, monkeypatch):
    monkeypatch.setattr("argbest.files.frames.MAX_CELLS", 10)
    assert all("limit" in refusal(FORMS[form], **NAMED) for form in ("lines", "arff", "parquet"))


keys = st.sampled_from(["a", "v", "", "columns", "data", "index", "\ud800"])
documents = st.recursive(
    keys | st.none() | st.booleans() | st.floats() | st.integers(0, 2),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(keys, parts, max_size=3),
    max_leaves=10,
)


@settings(max_examples=200)
@given(documents, st.sampled_from([{}, {"arm": "a"}, {"arm": "a", "value": "v"}, {"sheet": ""}]))
def test_any_json(document, options):
    stream = io.StringIO(json.dumps(document))
    stream.name = "any.json"
    with contextlib.suppress(InputError):
        assert "".join(read_table(stream, **options).arms).encode()


def ods(*rows):
    """Write what calamine needs of an OpenDocument workbook."""
    body = "".join(
        r if "table-row" in r else f"<table:table-row>{r}</table:table-row>" for r in rows
    )
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{body}</table:table>')
    return stream.getvalue()


def cells(*texts, facts=""):
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    return "".join(cell.format(facts, text) for text in texts)


def blank_rows(count):
    empty = '<table:table-cell table:number-columns-repeated="1024"/>'
    return f'<table:table-row table:number-rows-repeated="{count}">{empty}</table:table-row>'


def test_merged_labels_in_ods_cover_their_rows(read):
    merged = cells("x", facts='table:number-rows-spanned="2"') + cells("A", 1)
    covered = "<table:covered-table-cell/>" + cells("B", 2)
    book = ods(blank_rows(2), cells("task", "model", "v"), merged, covered, blank_rows(10**6))
    assert read(book, **NAMED).means.tolist() == [[1, 2]]


def test_a_stray_cell_in_ods_is_refused_unread(refusal):
    far = '<table:table-cell table:number-columns-repeated="700"/>' + cells(1)
    assert "stray cells" in refusal(ods(cells("s", "A"), cells("x", 1), blank_rows(10_000), far))
