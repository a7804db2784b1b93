"""The search estimator."""

import time
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.stats import rankdata
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler, check_cv
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.parallel import Parallel, delayed

from argbest.errors import InputError
from argbest.exact import Number, to_count
from argbest.sklearn.fits import Fits, fit_single
from argbest.sklearn.racing import exhaust, leaves_bounds, noise_of, race
from argbest.workflows.find import Verdict

_FITS_PER_JOB = 2  # In one round of the race.
_DRAWS = 10  # As in `RandomizedSearchCV`.


class RaceSearchCV(GridSearchCV):  # type: ignore[misc]
    """A grid search that stops fitting a candidate once it has lost.

    With chance 1 - `delta`, the choice is within `eps` of the one that `GridSearchCV` would make on
    the same splits. That says nothing of new data. It takes some tens of splits to save fits.

    With no `scoring`, a classifier's own score is taken to lie in [0, 1]. If a score leaves bounds
    that you did not state, every fit is made. A score of NaN counts as the lower bound. A callable
    `refit` may pick a candidate that the verdict does not cover. `n_jobs` costs some extra fits,
    and scikit-learn's callbacks are not called.

    Args:
        estimator: As for `GridSearchCV`.
        param_grid: Likewise. It may also hold distributions, as for `RandomizedSearchCV`.
        refit: Likewise. Of several metrics, it names the one that is raced.
        scoring: Likewise.
        n_jobs: Likewise.
        cv: Likewise.
        pre_dispatch: Likewise.
        error_score: Likewise.
        return_train_score: Likewise.
        n_iter: How many candidates to draw. By default, 10 if there is a distribution, and
            otherwise the whole grid is raced.
        verbose: If above 0, print the verdict.
        eps: How far from the best average score is still good.
        delta: The chance of a worse choice that you accept.
        noise: "bounded:LO:HI" cuts scores off at those bounds. "gaussian" needs a `ShuffleSplit`,
            takes the differences between candidates to be bell-shaped, and speaks of all such
            splits. By default it is the metric's range; if that is unknown, nothing is saved.
        random_state: Sets the candidates that are drawn, and the order of the splits.

    Attributes:
        verdict_: Its `statement` says what is certified, and its arms index the candidates. It is
            None if there are several metrics and `refit` names none.
        n_fits_: The fits made, without the refit.
        cv_results_: As for `GridSearchCV`, with `n_splits_fitted`, and NaN for the other splits.
            The choice is fitted on all splits, and ranks first in the raced metric. The others
            rank by their difference from it on their own splits.

    Examples:
        >>> cv = StratifiedShuffleSplit(100, random_state=0)
        >>> search = RaceSearchCV(SVC(), {"C": [0.001, 0.1, 10]}, cv=cv).fit(X, y)
        >>> print(search.best_params_, search.verdict_.statement)
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        n_iter: int | None = None,
        eps: Number = 0.01,
        delta: Number = 0.05,
        noise: str | None = None,
        random_state: Any = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.eps, self.delta, self.noise, self.random_state = eps, delta, noise, random_state
        self.n_iter = n_iter

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Race the candidates and refit the choice. `params` go where `GridSearchCV` sends them."""
        self._validate_params()
        X, y = indexable(X, y)
        for_split, for_fit = {"groups": params.get("groups")}, params.copy()
        for_fit.pop("groups", None)
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            for_split, for_fit = routed.splitter.split, routed.estimator.fit
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits, candidates = list(cv.split(X, y, **for_split)), self._candidates()
        if not (splits and candidates):
            raise InputError("There is nothing to fit: cv gave no split, or the grid no candidate.")
        for candidate in candidates:  # A mistyped name is no failed fit.
            clone(self.estimator).set_params(**clone(candidate, safe=False))
        raising = self.error_score == "raise"
        with Parallel(n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:

            def run(singles: Any) -> Any:
                task = delayed(fit_single)
                return parallel(task(each, X, y, params, raising=raising) for each in singles)

            fits = Fits(self, candidates, cv, splits, run)
            metric, self.verdict_ = self._choose(fits, cv)
        fits.report_failures()
        self.n_splits_, self.n_fits_ = len(splits), int(fits.fitted.sum())
        self.scorer_, self.multimetric_ = fits.scorer, list(_metrics(fits)) != ["score"]
        self.cv_results_ = fits.results() | self._ranks(fits, metric)
        if self.verbose > 0 and self.verdict_:
            print(f"{self.n_fits_} of {fits.fitted.size} fits. {self.verdict_.statement}")
        if callable(self.refit):
            self.best_index_ = range(len(candidates))[self.refit(self.cv_results_)]
        elif self.verdict_:
            self.best_index_ = self.verdict_.arm
            self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]
        if callable(self.refit) or self.verdict_:
            self.best_params_ = candidates[self.best_index_]
        if self.refit:
            self._refit(X, y, for_fit)
        return self

    def _candidates(self) -> list[dict[str, Any]]:
        grids = [self.param_grid] if isinstance(self.param_grid, dict) else self.param_grid
        is_random = any(hasattr(own, "rvs") for grid in grids for own in grid.values())
        if self.n_iter is None and not is_random:
            return list(ParameterGrid(grids))
        draws = _DRAWS if self.n_iter is None else to_count(self.n_iter, "n_iter")
        return list(ParameterSampler(grids, draws, random_state=self.random_state))

    def _choose(self, fits: Fits, cv: Any) -> tuple[str, Verdict | None]:
        """Fit what is needed, and return the metric that decides and the verdict on it."""
        candidates, splits = fits.fitted.shape
        seed = int(check_random_state(self.random_state).randint(2**31))
        metric = self.refit if isinstance(self.refit, str) else "score"
        scoring = self.scoring
        if callable(scoring):  # Only its result shows whether it gives several metrics.
            for cell in np.ndindex(candidates, splits):
                if not fits.tables:
                    fits.fill([cell])
        if isinstance(scoring, list | tuple | dict):
            named = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        else:
            named = dict.fromkeys(_metrics(fits) or ["score"], scoring)
            metric = "score" if list(named) == ["score"] else metric
        if metric not in named and self.refit and not callable(self.refit):
            raise InputError(
                f"With several metrics, refit must name one of them, be a callable or be False. "
                f"It is {self.refit!r}."
            )
        noise = noise_of(self, named[metric], cv) if metric in named else None
        if noise is not None:
            jobs, stated = effective_n_jobs(self.n_jobs), self.noise is not None
            batch = 1 if jobs == 1 else _FITS_PER_JOB * jobs
            options = {"eps": self.eps, "delta": self.delta, "batch": batch}
            guessed = not stated and named[metric] is None
            verdict = race(fits, metric, noise, seed, guessed=guessed, **options)
            fits.fill((verdict.arm, split) for split in range(splits))
            if stated or not leaves_bounds(fits, metric, noise):
                return metric, verdict
        fits.fill(np.ndindex(candidates, splits))
        return metric, exhaust(fits, metric, seed) if metric in named else None

    def _ranks(self, fits: Fits, raced: str) -> dict[str, Any]:
        """Candidates met different splits, so each is compared with the choice on its own."""
        ranks = {}
        for metric in _metrics(fits):
            table = fits.tables[f"test_{metric}"]
            if self.verdict_ and not fits.fitted.all():
                table = table - np.nan_to_num(table[self.verdict_.arm])
            merit = np.nan_to_num(fits.average(table), nan=-np.inf)
            if self.verdict_ and metric == raced and merit[self.verdict_.arm] < merit.max():
                merit[self.verdict_.arm] = np.inf
            ranks[f"rank_test_{metric}"] = rankdata(-merit, method="min").astype(np.int32)
        return ranks

    def _refit(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        started = time.perf_counter()
        best.fit(*([X] if y is None else [X, y]), **params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - started
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_


def _metrics(fits: Fits) -> list[str]:
    return [name.removeprefix("test_") for name in fits.tables if name.startswith("test_")]
