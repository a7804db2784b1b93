"""Call the user's pull function: in threads, on an event loop, by batches, and again on errors."""

import asyncio
import contextvars
import inspect
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent import futures
from typing import Any

from argbest.errors import InputError
from argbest.exact import to_count, to_flag
from argbest.results import counted

MAX_JOBS = 1024
_FIRST_PAUSE, _PAUSE_GROWTH, _LONGEST_PAUSE = 0.05, 3, 60.0  # Seconds before a retry.
_log = logging.getLogger("argbest")

Errors = type[Exception] | tuple[type[Exception], ...]


class PullExecutor:
    """Runs up to `jobs` tasks at once, each of which makes one `call`.

    With one job, tasks run in the caller's own thread. Whatever the pull function returns that
    can be awaited goes to one event loop, in a thread of its own, so the caller may have a loop
    running too.
    """

    def __init__(
        self, pull: Callable[..., Any], *, jobs: int, batched: bool, retry_on: Errors, retries: int
    ) -> None:
        if not callable(pull):
            raise InputError("pull must be a function that takes an arm and returns its reward.")
        kinds = tuple(retry_on) if isinstance(retry_on, tuple | list) else (retry_on,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise InputError(
                f"retry_on takes classes of errors, such as ConnectionError, not {retry_on!r}.",
                "retry_on",
            )
        self.jobs = to_count(jobs, "The number of jobs", most=MAX_JOBS, option="jobs")
        self.batched = to_flag(batched, "batched")
        self._retries = to_count(retries, "The number of retries", least=0, option="retries")
        self._pull, self._retry_on = pull, kinds
        self._threads = futures.ThreadPoolExecutor(self.jobs, thread_name_prefix="argbest")
        self._running: set[futures.Future[None]] = set()
        self._ending = threading.Event()
        self._lock, self._loop = threading.Lock(), futures.Future[asyncio.AbstractEventLoop]()
        self._closing = futures.Future[None]()

    @property
    def has_room(self) -> bool:
        """Whether another task could start now."""
        return len(self._running) < self.jobs

    def call(self, *arguments: Any) -> Any:
        """Return what the pull function gives, after as many retries as are allowed."""
        pause, left = _FIRST_PAUSE, self._retries
        while True:
            try:
                result = self._pull(*arguments)
                is_awaitable = not isinstance(result, float) and inspect.isawaitable(result)
                return self._awaited(result) if is_awaitable else result
            except self._retry_on as error:
                _log.debug("The pull function raised %r; retries left: %d.", error, left)
                if not left or self._ending.wait(pause):
                    raise
            pause, left = min(pause * _PAUSE_GROWTH, _LONGEST_PAUSE), left - 1

    def start(self, task: Callable[[], None]) -> None:
        """Begin a task, or with one job, do it."""
        if self.jobs == 1:
            return task()
        # Ctrl-C can land inside `submit` once the task has begun, so it is listed beforehand.
        ticket: futures.Future[None] = futures.Future()
        try:
            self._running.add(ticket)
            self._threads.submit(contextvars.copy_context().run, _carry_out, task, ticket)
        except BaseException:
            if ticket.cancel():
                self._running.discard(ticket)
            raise

    def wait(self) -> None:
        """Wait until a task has ended, and raise its error if it had one."""
        done, self._running = futures.wait(self._running, return_when=futures.FIRST_COMPLETED)
        for task in done:
            task.result()

    def drain(self, *, announce: bool = False) -> list[BaseException]:
        """Let the tasks under way end, with no more retries, and return their errors."""
        self._ending.set()
        if announce and (busy := sum(not task.done() for task in self._running)):
            _log.warning("Waiting for %s under way. Ctrl-C gives up.", counted(busy, "call"))
        ended = futures.wait(self._running).done
        self._running = set()
        return [error for task in ended if (error := task.exception())]

    def close(self) -> None:
        """Give up whatever is still under way."""
        self._ending.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._closing.set_result(None)

    def _awaited(self, work: Awaitable[Any]) -> Any:
        """Wait for the work on the event loop, which starts when it is first needed."""
        with self._lock:
            if not self._loop.done():
                threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True).start()
            loop = self._loop.result()
        result, stop = asyncio.run_coroutine_threadsafe(_guarded(work), loop).result()
        if stop:
            raise stop
        return result

    async def _serve(self) -> None:
        self._loop.set_result(asyncio.get_running_loop())
        await asyncio.wrap_future(self._closing)


def _carry_out(task: Callable[[], None], ticket: futures.Future[None]) -> None:
    if ticket.set_running_or_notify_cancel():
        try:
            task()
        except BaseException as error:
            ticket.set_exception(error)
        else:
            ticket.set_result(None)


async def _guarded(work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """These two would end the loop itself, and strand the other calls on it."""
    try:
        return await work, None
    except (KeyboardInterrupt, SystemExit) as stop:
        return None, stop
