"""Results in a notebook."""

import html
import re

import pytest

import argbest as ab

NAME = "<script>$a$ & b</script>"
PROBLEM = ab.Problem(
    ab.Table([[1, 0], [0, 1]], arms=[NAME, "b"]), eps=0.1, noise="none", assume="table"
)
TOTALS = [
    {"arm": NAME, "successes": 90, "trials": 100},
    {"arm": "b", "successes": 9, "trials": 100},
]


@pytest.mark.parametrize(
    "make",
    [
        lambda: ab.find(PROBLEM, lambda arm: int(arm == NAME)),
        lambda: ab.analyze(TOTALS, eps=0.1),
        lambda: ab.measures.maximin_volume(PROBLEM),
        lambda: ab.measures.query_complexity(PROBLEM),
    ],
)
def test_a_result_shows_all_that_it_prints_and_names_stay_text(make):
    result = make()
    page = result._repr_html_()
    assert "<script>" not in page
    assert NAME in (shown := html.unescape(re.sub("<[^>]*>", " ", page)))
    assert shown.replace(":", "").split() == str(result).replace(":", "").split()
    assert result._repr_mimebundle_(include=None) == {"text/plain": str(result)}


def test_a_status_has_real_tables_with_the_answer_first():
    page = ab.analyze(TOTALS, eps=0.1)._repr_html_()
    headers = re.findall(r"<th [^>]*>(.*?)</th>", page)
    assert headers[:3] == [html.escape(f"Stop: choose {NAME}."), "option", "trials"]
