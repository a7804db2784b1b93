import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from argbest import Arms, InputError, Problem, Table, read_table


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_a_workbook_with_a_title_and_numbers_typed_as_text(read):
    rows = [
        ["Yields"],
        [],
        [None, "site", 10, "B"],
        [None, "003", 1.234, "2,5"],
        [None, 7, 1, None],
    ]
    table = read(saved(workbook(data=rows)))
    assert (table.arms, table.scenarios) == (("10", "B"), ("003", "7"))
    np.testing.assert_array_equal(table.means, [[1.234, 2.5], [1, np.nan]])


def test_choosing_a_sheet(read, refusal):
    book = saved(workbook(Old=[["s", "A"], ["x", 1]], New=[["s", "A"], ["x", 2]]))
    assert "'Old', 'New'. Choose one with `sheet=`" in refusal(book)
    assert "Did you mean 'New'" in refusal(book, sheet="Neww")
    assert read(book, sheet="new").means == read(book, sheet=3).means == 2


def test_merged_labels_cover_their_rows(read):
    book = workbook(data=[["s", "a", "v"], ["x", "A", 1], [None, "B", 2]])
    book["data"].merge_cells("A2:A3")
    assert read(saved(book), scenario="s", arm="a", value="v").means.tolist() == [[1, 2]]


def test_a_stray_cell_far_away_is_refused_unread(refusal):
    book = workbook(data=[["s", "A"], ["x", 1]])
    book["data"]["ZZ10000"] = 1
    assert "stray cells" in refusal(saved(book))


def test_damaged_files(refusal):
    assert "workbook" in refusal(saved(workbook(data=[["s"]]))[:300])
    assert "damaged" in refusal(npy(np.ones((9, 9)))[:-8])
    assert "Cannot read" in refusal(b"\x1f\x8b\x08 not gzip")


def test_arrays(read):
    means = np.arange(6.0).reshape(2, 3)
    assert read(npy(means)).means.tolist() == read_table(means).means.tolist() == means.tolist()
    assert read(npy(means), transposed=True).shape == (3, 2)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("The array was unpickled.",)


def test_an_array_is_never_unpickled(refusal):
    assert "object values" in refusal(npy(np.array([Trap()])))


def test_a_huge_array_is_refused_by_its_header(refusal):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    assert "limit" in refusal(stream.getvalue())


def test_standard_input_and_open_files(monkeypatch):
    text = "s;é\nx;0,5\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    for table in (read_table("-"), read_table(io.StringIO(text))):
        assert (table.arms, table.means.tolist()) == (("é",), [[0.5]])


def test_paths_that_are_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", "s,A\nx,1\n", 7):
        with pytest.raises(InputError):
            read_table(path)


def test_wide_frames():
    frame = pd.DataFrame({"site": ["x", "y"], 10: [1.234, 2], 20: [3, 4]})
    for form in (frame, frame.set_index("site"), frame.to_dict("list")):
        table = read_table(form)
        assert (table.arms, table.scenarios) == ((10, 20), ("x", "y"))
        assert table.means.tolist() == [[1.234, 3], [2, 4]]
    assert read_table(pd.DataFrame({"id": [5, 6], "A": [1, 2]})).scenarios == (5, 6)


def test_long_frames_keep_their_own_names():
    frame = pd.DataFrame({"s": list("xxy"), "dose": [1, 2, 1], "v": pd.array([1, 2, None])})
    for form in (frame, frame.set_index(["s", "dose"])):
        table = read_table(form, scenario="s", arm="dose", value="v")
        assert table.arms == (1, 2)
        np.testing.assert_array_equal(table.means, [[1, 2], [np.nan, np.nan]])


def test_a_sheet_of_notes_is_passed_over(read):
    assert read(saved(workbook(About=[["Read me"]], Data=[["s", "A"], ["x", 2]]))).means == 2


def test_a_masked_cell_is_a_hole():
    means = np.ma.masked_equal([[1, -999], [3, 4]], -999)
    lists = [[1, np.ma.masked], ["3", 4]]
    columns = {"A": means[:, 0], "B": means[:, 1]}
    tables = [*map(Table, (means, list(means), lists)), read_table(means), read_table(columns)]
    for table in [*tables, Problem(means, eps=1, noise="none", assume="history").source]:
        np.testing.assert_array_equal(table.means, [[1, np.nan], [3, 4]])
    with pytest.raises(InputError, match="finite"):
        Arms(["a", "b"], features=means)
    with pytest.raises(InputError, match="masked"):
        Arms(means[0])


def test_a_series_of_means_is_not_taken_for_names():
    means = pd.Series({"a": 0.1, "b": 0.5})
    for table in (Table(means), read_table(means)):
        assert (table.arms, table.means.tolist()) == (("a", "b"), [[0.1, 0.5]])
    with pytest.raises(InputError, match=r"series\.index"):
        Problem(means, eps=1, noise="none")
    assert Arms(pd.Series([5, 10])).arms == (5, 10)
    assert Arms(pd.Series({"x": "a", "y": "b"})).arms == ("a", "b")
