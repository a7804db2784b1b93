import pytest

from argbest.results import percent


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.99991999347, "99.992%"),
        (1 - 0.000125, "99.9875%"),
        (1 - 1e-13, "99.99999999999%"),
        (1, "100%"),
        (1.23456, "123%"),
    ],
)
def test_a_share_near_one_has_just_the_digits_that_show_its_miss(share, text):
    assert percent(share) == text
