"""How often six rounds of eight end with a good leader: argbest, BayBE and Optuna's GP.

    pip install baybe optuna torch greenlet
    python benchmarks/peers/optimisers.py FOLDER --cache FOLDER [--runs 30] [--step 2] [--rejudge]

All have their defaults, and are not told the noise, whose sd is 2/3 of eps. argbest and BayBE name
the tried point that their model puts first. Optuna offers only the one with the best result.
Each run is kept in the cache, so the script can be stopped and started again.
"""

import argparse
import json
import os
import sys
import time
import warnings
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
import pandas as pd
import surfaces
from factors import Measure, campaign
from spaces import read_spaces
from surfaces import Surface

import argbest as ab
from argbest.learners.factors.model import InputTransform, Model

ROUNDS, BATCH = 6, 8
NAMES = (*list(surfaces.SHAPES)[:4], *surfaces.EMULATED[:4])


def argbest(surface: Surface, measure: Measure, seed: int) -> np.ndarray:
    """Search a surface, and return the leader's point."""
    learner = campaign(surface, measure, seed, ROUNDS)
    return learner.roster.points[learner.leader()]


def baybe(surface: Surface, measure: Measure, seed: int) -> np.ndarray:
    from baybe import Campaign, parameters
    from baybe.searchspace import SearchSpace
    from baybe.targets import NumericalTarget
    from baybe.utils.random import set_random_seed

    set_random_seed(seed)
    texts = {name: own for name, own in surface.factors.items() if not isinstance(own, str)}

    def parameter(name: str):
        if name in texts:
            return parameters.CategoricalParameter(name, texts[name])
        return parameters.NumericalContinuousParameter(name, (0, 1))

    def points(frame: pd.DataFrame) -> np.ndarray:
        coded = {name: [own.index(level) for level in frame[name]] for name, own in texts.items()}
        return frame.assign(**coded)[list(surface.factors)].to_numpy(float)

    space = SearchSpace.from_product([parameter(name) for name in surface.factors])
    campaign = Campaign(space, NumericalTarget("value").to_objective())
    for _ in range(ROUNDS):
        chosen = campaign.recommend(BATCH)
        campaign.add_measurements(chosen.assign(value=measure(points(chosen))))
    tried = campaign.measurements[list(surface.factors)]
    return points(tried)[campaign.posterior_stats(tried)["value_mean"].to_numpy().argmax()]


def optuna_gp(surface: Surface, measure: Measure, seed: int) -> np.ndarray:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.GPSampler(seed=seed))

    def point(trial: optuna.Trial) -> list[float]:
        return [
            trial.suggest_float(name, 0, 1)
            if isinstance(own, str)
            else trial.suggest_categorical(name, range(len(own)))
            for name, own in surface.factors.items()
        ]

    for _ in range(ROUNDS):
        trials, points = zip(*[(t := study.ask(), point(t)) for _ in range(BATCH)], strict=True)
        for trial, result in zip(trials, measure(np.array(points)), strict=True):
            study.tell(trial, result)
    return np.array([study.best_params[name] for name in surface.factors], dtype=float)


METHODS = {"argbest": argbest, "Optuna": optuna_gp, "BayBE": baybe}


def run(method: str, surface: Surface, seed: int) -> dict:
    """Return the leader's gap to the best in units of eps, the CPU seconds, and the trials."""
    rng, trials = np.random.default_rng([seed, 1]), []

    def measure(points: np.ndarray) -> np.ndarray:
        results = rng.normal(surface.heights(points), surface.eps * 2 / 3)
        trials.extend(np.column_stack([points, results]).tolist())
        return results

    started = time.process_time()
    leader = METHODS[method](surface, measure, seed)
    seconds = time.process_time() - started
    gap = (surface.best - surface.heights(leader[None])[0]) / surface.eps
    return {"gap": gap, "seconds": seconds, "trials": trials}


def rejudged(surface: Surface, trials: np.ndarray) -> float:
    """Return the gap, in units of eps, of the tried point that argbest's model puts first."""
    transform = InputTransform(ab.Factors(surface.factors), 1)
    seen, model = transform(trials[:, :-1]), Model(transform, None, surface.eps, reshapes=True)
    first = model.posterior(seen, seen, trials[:, -1]).means.argmax()
    return (surface.best - surface.heights(trials[[first], :-1])[0]) / surface.eps


def share(good: np.ndarray) -> str:
    return f"{good.mean():.0%} ± {100 * good.std() / len(good) ** 0.5:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where runs are kept")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--step", type=int, default=1, help="of seeds: 2 leaves out catalysts")
    parser.add_argument("--rejudge", action="store_true", help="argbest names every leader")
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--surfaces", default=",".join(NAMES))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    given.cache.mkdir(exist_ok=True)
    spaces = {space.name: space for space in read_spaces(given.folder)}
    methods, names = given.methods.split(","), given.surfaces.split(",")
    found = np.empty((given.runs, len(names), len(methods), 2))
    for turn, at, column in np.ndindex(found.shape[:3]):
        seed, name, method = turn * given.step, names[at], methods[column]
        is_made_up = name in surfaces.SHAPES
        own = surfaces.made_up(name, seed) if is_made_up else surfaces.emulator(spaces[name])
        if not (path := given.cache / f"{method}-{name}-{seed}.json").exists():
            path.write_text(json.dumps(run(method, own, seed)))
        kept = json.loads(path.read_text())
        gap = rejudged(own, np.array(kept["trials"])) if given.rejudge else kept["gap"]
        found[turn, at, column] = gap <= 1, kept["seconds"]
    print("| surface |", " | ".join(methods), "|")
    for name, good in zip(names, found[..., 0].transpose(1, 2, 0), strict=True):
        print(f"| {name} |", " | ".join(map(share, good)), "|")
    good, seconds = found.reshape(-1, len(methods), 2).T
    print("| all |", " | ".join(map(share, good)), "|")
    print("| CPU seconds a run |", " | ".join(f"{own.mean():.2f}" for own in seconds), "|")


if __name__ == "__main__":
    main()
