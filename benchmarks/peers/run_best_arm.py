"""best-arm's Track-and-Stop, with D-tracking and the threshold ln((ln t + 1) / delta)."""

import json
import sys
import time

import numpy as np
from best_arm.algorithms import DTracking, TrackAndStop
from best_arm.environment import BernoulliEnvironment
from best_arm.stopping_conditions import ChernoffStoppingCondition

work = json.loads(sys.argv[1])
means, runs = work["means"], work["runs"]
np.random.seed(0)  # noqa: NPY002
arms = BernoulliEnvironment(len(means), "linear")
arms.probs = np.array(means)
pulls, wrong, started = 0, 0, time.process_time()
for _ in range(runs):
    stop = ChernoffStoppingCondition("practice")
    answer, counts, *_ = TrackAndStop(arms, work["delta"], DTracking(len(means)), stop).run()
    pulls += int(counts.sum())
    wrong += means[answer] < max(means)
seconds = time.process_time() - started
print(json.dumps({"seconds": seconds, "pulls": pulls / runs, "wrong": wrong / runs}))
