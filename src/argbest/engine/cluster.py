"""Run jobs on a Dask cluster, which places the tasks and repeats those of a worker that dies.

Tables travel as worker plugins, which Dask gives once to each worker, late ones included.
Scattered data would die with its last holder, and lose its spare copies between jobs.
"""

import asyncio
import contextlib
import hashlib
import io
import itertools
import logging
import pickle
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from argbest.core.arms import Floats, frozen
from argbest.engine.jobs import Job, Worker, joined
from argbest.engine.loop import Outcomes
from argbest.engine.threads import Stretches, affordable_threads, part
from argbest.errors import ArgbestError, InputError, import_extra
from argbest.jit import source_digest
from argbest.jit.waiting import in_threads

_T = TypeVar("_T")

_CONNECT_SECONDS = 10
_STRETCH_SECONDS = 0.5
_ATTEMPTS = 5

_log = logging.getLogger("argbest")
_LARGE_BYTES = 2**14


@contextlib.contextmanager
def connect(cluster: Any) -> Iterator[Any]:
    """Yield a Dask client, given one, a Dask cluster or a scheduler's address."""
    distributed = import_extra("distributed", "cluster")
    if isinstance(cluster, distributed.Client):
        if cluster.status != "running":
            raise InputError(f"The Dask client is {cluster.status}. Give one that is running.")
        yield cluster
        return
    address = getattr(cluster, "scheduler_address", cluster)
    if not isinstance(address, str) or not address.strip():
        raise InputError(
            "cluster must be a Dask client or a scheduler's address, such as tcp://HOST:8786, "
            f"not {cluster!r}."
        )
    try:
        client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. Start one with `dask "
            "scheduler`, and give the address that it prints."
        ) from None
    with contextlib.closing(client):
        yield client


class Cluster:
    """Workers may come and go. They keep the latest job's tables until `close`."""

    def __init__(self, client: Any) -> None:
        self._client, self._name = client, f"argbest-{uuid.uuid4().hex}"
        self._shared: set[str] = set()
        client.register_plugin(_sweeper(client.id, self._name), name=self._name)

    def run(
        self, job: Job, runs: int, report: Callable[[int], None] = lambda done: None
    ) -> tuple[Outcomes, Floats]:
        from distributed import Event, as_completed

        affordable_threads(job, runs, 1)
        stretches = Stretches(runs, _STRETCH_SECONDS)
        out, arm_pulls = job.outcomes(0, runs), np.zeros(2 * job.arms)
        wanted = Event(f"argbest-{uuid.uuid4().hex}", self._client)
        pickled, tables = pack(job)
        flying: dict[Any, range] = {}

        def keep_busy() -> None:
            threads = sum(self._client.nthreads().values()) or 1
            while len(flying) < 2 * threads and (stretch := stretches.take(threads)):
                future = self._submit(_run_stretch, wanted.name, stretch, wanted.name)
                flying[future] = stretch
                finished.add(future)

        with self._failures(), contextlib.ExitStack() as stack:
            self._share({**tables, wanted.name: pickled})
            wanted.set()
            stack.callback(lambda: self._client.status == "running" and wanted.clear())
            stack.callback(lambda: [future.release() for future in flying])
            finished = as_completed(loop=self._client.loop)
            keep_busy()
            for future in finished:
                found, pulled, seconds = future.result()
                for column, values in zip(part(out, flying[future]), found, strict=True):
                    column[...] = values
                arm_pulls += pulled
                stretches.finish(flying.pop(future), seconds)
                report(stretches.done)
                keep_busy()
        return out, joined(arm_pulls)

    def map(self, function: Callable[..., _T], calls: Sequence[tuple[Any, ...]]) -> list[_T]:
        parcels = [pack((function, arguments)) for arguments in calls]
        with self._failures():
            self._share({name: table for _, tables in parcels for name, table in tables.items()})
            return self._client.gather([self._submit(_apply, pickled) for pickled, _ in parcels])

    def close(self) -> None:
        """Free the workers' memory."""
        if self._client.status == "running":
            self._share({})
            self._client.unregister_scheduler_plugin(self._name)

    def _submit(self, function: Callable[..., Any], parcel: bytes | str, *arguments: Any) -> Any:
        order = (source_digest(), self._name, function, parcel, *arguments)
        return self._client.submit(_perform, *order, pure=False)

    def _share(self, pieces: Mapping[str, Any]) -> None:
        """Have every worker hold these pieces, and no others."""
        if pieces and not self._client.nthreads():
            _log.warning("The cluster has no workers. Waiting for one; Ctrl-C gives up.")
        for name in self._shared - set(pieces):
            self._shared.remove(name)
            with contextlib.suppress(OSError, ValueError):  # A worker has died, or just joined.
                self._client.unregister_worker_plugin(self._name + name)
        for name in set(pieces) - self._shared:
            self._shared.add(name)
            for attempt in itertools.count(1):
                try:
                    self._client.register_plugin(_holder(pieces[name]), name=self._name + name)
                    break
                except OSError:  # A worker died meanwhile.
                    if attempt == _ATTEMPTS:
                        raise

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker:
            raise ArgbestError(
                "The same work ended several workers of the cluster. Their logs say why; they may "
                "lack memory, or argbest may not be installed on them."
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CommClosedError):
                raise
            raise ArgbestError(
                "The connection to the Dask cluster broke. Check that it runs, and try again."
            ) from error


def _holder(piece: Any) -> Any:
    from distributed import WorkerPlugin

    plugin = WorkerPlugin()
    plugin.piece = piece
    return plugin


def _sweeper(owner: str, prefix: str) -> Any:
    """Return a plugin that frees the pieces of a client that was killed."""
    from distributed import SchedulerPlugin

    class Sweeper(SchedulerPlugin):  # type: ignore[misc]
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                names = [name for name in scheduler.worker_plugins if name.startswith(prefix)]
                asyncio.gather(*(scheduler.unregister_worker_plugin(None, n) for n in names))
                scheduler.remove_plugin(prefix)

    return Sweeper()


def _perform(source: str, prefix: str, function: Any, parcel: bytes | str, *arguments: Any) -> Any:
    """On a worker, call the function with a pickled value, or with the shared one of this name."""
    from distributed import get_worker

    if source != source_digest():
        raise ArgbestError(
            "A worker has another version of argbest, so its results could differ. Install the "
            "same one everywhere, and restart the workers."
        )

    def piece(name: str) -> Any:
        return get_worker().plugins[prefix + name].piece

    return function(unpack(piece(parcel) if isinstance(parcel, str) else parcel, piece), *arguments)


def _apply(call: tuple[Callable[..., _T], tuple[Any, ...]]) -> _T:
    return call[0](*call[1])


def _run_stretch(job: Job, stretch: range, wanted: str) -> tuple[Outcomes, Floats, float]:
    """Run on a worker, and give up once the event named `wanted` is cleared."""
    from distributed import Event

    affordable_threads(job, len(stretch), 1)
    out, halt = job.outcomes(stretch.start, stretch.stop), np.zeros(1, dtype=np.bool_)
    worker, event, began = Worker(job, halt), Event(wanted), time.perf_counter()
    in_threads(
        [lambda: worker.run(stretch.start, out)],
        halt=lambda: halt.fill(True),
        watch=lambda: halt.fill(not event.is_set()),
    )
    return out, worker.arm_pulls, time.perf_counter() - began


def pack(value: Any) -> tuple[bytes, dict[str, Any]]:
    """Return a pickle, and the large read-only arrays that it refers to, named by content.

    Set apart, those travel once. Arrays stay read-only or writable, as compiled code needs.
    """
    import cloudpickle  # type: ignore[import-untyped]

    pieces: dict[str, Any] = {}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: Any) -> Any:
            if type(item) is not np.ndarray or item.flags.writeable or item.dtype.hasobject:
                return None
            if item.nbytes < _LARGE_BYTES:
                return item.copy()
            array = np.ascontiguousarray(item)
            name = f"{array.dtype}{array.shape}{hashlib.sha256(array.data).hexdigest()}"
            pieces[name] = array
            return name

    file = io.BytesIO()
    try:
        Packer(file, protocol=4).dump(value)  # In this protocol, all arrays arrive writable.
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"The learner or class cannot be sent to a cluster: {error}. Have it open files, locks "
            "and connections when it runs, or run without a cluster."
        ) from None
    return file.getvalue(), pieces


def unpack(pickled: bytes, piece: Callable[[str], Any]) -> Any:
    """Rebuild a value, sharing its large arrays with whatever else uses them."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, held: Any) -> Any:
            array = piece(held) if isinstance(held, str) else held
            return frozen(np.require(array, requirements=["ALIGNED"]))

    return Unpacker(io.BytesIO(pickled)).load()
