"""`find` within the caller's event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from argbest.core.problem import Problem
from argbest.engine.seeds import to_seed
from argbest.errors import FindInterrupted, PullError
from argbest.workflows.find import Verdict, find, to_resume
from argbest.workflows.pull_executor import Cancelled, require_callable, settle


async def find_async(problem: Problem, pull: Callable[..., Any], **options: Any) -> Verdict:
    """Do as `find` does, but make every call of `pull` in your own event loop.

    The learner works in a thread, so the loop stays free. Once the search is cancelled, it starts
    no more calls and waits for those under way; a second cancellation gives those up. The
    `CancelledError` has the `history` of what was paid for. Pass it as `resume` to go on, or the
    `TimeoutError` or `KeyboardInterrupt` that it became.

    Args:
        problem: The arms, the question and what is assumed.
        pull: An `async def` that returns one trial's reward.
        options: As for `find`.

    Examples:
        >>> import asyncio
        >>> async def pull(arm):
        ...     return arm == "b"
        >>> problem = Problem(["a", "b"], eps=0.1, noise="bernoulli")
        >>> asyncio.run(find_async(problem, pull, jobs=4)).arm
        'b'
    """
    calls, known = _Calls(require_callable(pull)), to_resume(options.get("resume"))
    seed = options["seed"] = to_seed(options.get("seed") if known is None else known.seed)
    ticket = Future[Verdict]()
    work = (settle, lambda: find(problem, calls.make, **options), ticket)
    threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
    try:
        await _ended(ticket)
    except asyncio.CancelledError as error:
        await calls.cancel(ticket)
        if ticket.done():
            ending = ticket.exception() or ticket.result()
            known = ending if isinstance(ending, Verdict | PullError | FindInterrupted) else known
        vars(error).update(history=[] if known is None else known.history, seed=seed)
        raise
    return ticket.result()


class _Calls:
    """Hands the calls that the search's threads make to the loop that is running now."""

    def __init__(self, pull: Callable[..., Any]) -> None:
        self._pull, self._loop = pull, asyncio.get_running_loop()
        self._running: set[asyncio.Task[Any]] = set()
        self._has_begun = self._is_cancelled = False

    def make(self, *arguments: Any) -> Any:
        """Return what the pull function gives."""
        if self._is_cancelled:
            raise Cancelled
        call = asyncio.run_coroutine_threadsafe(self._call(arguments), self._loop)
        if (result := call.result()) is Cancelled:
            raise Cancelled
        return result

    async def cancel(self, search: Future[Verdict]) -> None:
        """Start no more calls. If any was made, wait for the search to hand back its history."""
        self._is_cancelled = True
        while self._has_begun and not search.done():
            try:
                await _ended(search)
            except asyncio.CancelledError:
                for task in self._running:
                    task.cancel()

    async def _call(self, arguments: tuple[Any, ...]) -> Any:
        if self._is_cancelled:
            return Cancelled
        self._has_begun, task = True, asyncio.current_task()
        assert task is not None
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        result = self._pull(*arguments)
        return await result if inspect.isawaitable(result) else result


async def _ended(search: Future[Verdict]) -> None:
    """Wait without taking on its error, which could be a KeyboardInterrupt that ends the loop."""
    ended = Future[None]()
    ended.set_running_or_notify_cancel()
    search.add_done_callback(lambda _: ended.set_result(None))
    await asyncio.wrap_future(ended)
