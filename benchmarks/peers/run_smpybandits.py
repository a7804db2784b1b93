"""SMPyBandits' UCB, driven by a bare loop, which is quicker than its own evaluator."""

import json
import sys
import time

import numpy as np
from SMPyBandits.Policies import UCB

work = json.loads(sys.argv[1])
means, rng = work["means"], np.random.default_rng(0)
np.random.seed(0)  # noqa: NPY002
regret, started = 0.0, time.process_time()
for _ in range(work["runs"]):
    policy = UCB(len(means))
    policy.startGame()
    for draw in rng.random(work["horizon"]).tolist():
        arm = policy.choice()
        policy.getReward(arm, float(draw < means[arm]))
    regret += float(policy.pulls @ (max(means) - np.array(means))) / work["runs"]
seconds = time.process_time() - started
print(json.dumps({"seconds": seconds, "pulls": work["horizon"], "regret": regret}))
