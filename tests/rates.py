"""Statistical assertions whose tolerance follows from the sample size."""

from scipy.stats import binom

FALSE_ALARM = 1e-5


def assert_rate_at_most(events, trials, chance, comparisons=1):
    """Fail only if so many events would be a one-in-100,000 fluke at this chance."""
    allowed = binom.isf(FALSE_ALARM / comparisons, trials, chance)
    assert events <= allowed, f"{events} of {trials} is too many for a chance of {chance}"


def assert_within_delta(summary, delta):
    """Check a simulation summary: it always finishes, and fails within delta in every scenario."""
    assert summary.unfinished == 0
    assert_rate_at_most(
        round(summary.error_rate * summary.runs) + summary.misfit, summary.runs, delta
    )
    for row in summary.scenarios:
        errors = round(row.error_rate * row.runs)
        assert_rate_at_most(errors, row.runs, delta, comparisons=len(summary.scenarios))
