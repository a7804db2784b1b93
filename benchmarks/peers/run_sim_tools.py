"""sim-tools' Kim-Nelson procedure on its own Gaussian model."""

import json
import sys
import time

import numpy as np
from sim_tools.ovs.indifference_zone import KN
from sim_tools.ovs.toy_models import custom_gaussian_model

work = json.loads(sys.argv[1])
means, runs = work["means"], work["runs"]
np.random.seed(0)  # noqa: NPY002
model = custom_gaussian_model(means, [work["sd"]] * len(means))
procedure = KN(model, len(means), delta=work["eps"], alpha=work["delta"], n_0=20)
pulls, wrong, started = 0, 0, time.process_time()
for _ in range(runs):
    (answer,) = procedure.solve()
    pulls += int(procedure._allocations.sum())
    wrong += means[answer] < max(means) - work["eps"]
seconds = time.process_time() - started
print(json.dumps({"seconds": seconds, "pulls": pulls / runs, "wrong": wrong / runs}))
