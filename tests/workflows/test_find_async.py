import asyncio
import signal

import numpy as np
import pytest

import argbest as ab

ARMS = ["a", "b", "c"]
SCORES = np.random.default_rng(0).random((3, 2000)) < np.array([[0.4], [0.8], [0.5]])
PROBLEM = ab.Problem(ARMS, blocks=range(2000), noise="bernoulli", eps=0.05)


class Service:
    """Notes each call, and runs `at_tenth` during that one."""

    def __init__(self, at_tenth=None):
        self.calls, self.loops, self.at_tenth = [], set(), at_tenth

    async def __call__(self, arm, block):
        self.calls.append((arm, block))
        self.loops.add(asyncio.get_running_loop())
        if len(self.calls) == 10 and self.at_tenth:
            await self.at_tenth()
        await asyncio.sleep(0)
        return SCORES[ARMS.index(arm), block]


def plainly(jobs):
    return ab.find(PROBLEM, lambda arm, block: SCORES[ARMS.index(arm), block], jobs=jobs, seed=1)


def test_it_gives_the_verdict_of_find_from_calls_in_the_callers_loop():
    async def main():
        verdict = await ab.find_async(PROBLEM, service := Service(), jobs=4, seed=1)
        assert service.loops == {asyncio.get_running_loop()}
        return verdict

    assert asyncio.run(main()).history[:40] == plainly(4).history[:40]


@pytest.mark.parametrize("jobs", [1, 4])
def test_cancelling_starts_no_more_calls_and_a_resumed_search_pays_for_none_twice(jobs):
    async def main():
        async def cancel():
            search.cancel()

        service = Service(cancel)
        search = asyncio.create_task(ab.find_async(PROBLEM, service, jobs=jobs, seed=1))
        with pytest.raises(asyncio.CancelledError) as stop:
            await search
        await asyncio.sleep(0.05)
        assert 10 <= len(stop.value.history) == len(service.calls) < 10 + jobs
        verdict = await ab.find_async(PROBLEM, service, jobs=jobs, resume=stop.value)
        assert (verdict.arm, verdict.guarantee) == ("b", "proven")
        assert len(set(service.calls)) == len(service.calls) == verdict.pulls

    asyncio.run(main())


def test_a_timeout_can_be_resumed_even_if_it_strikes_before_any_call():
    async def main():
        capped = await ab.find_async(PROBLEM, service := Service(), max_pulls=20, seed=1)
        with pytest.raises(TimeoutError) as stop:
            async with asyncio.timeout(0):
                await ab.find_async(PROBLEM, service, resume=capped)
        verdict = await ab.find_async(PROBLEM, service, resume=stop.value)
        assert verdict.history == plainly(1).history
        assert len(service.calls) == verdict.pulls

    asyncio.run(main())


def test_ctrl_c_on_the_loop_loses_no_call():
    async def press():
        signal.raise_signal(signal.SIGINT)

    service = Service(press)
    with pytest.raises(KeyboardInterrupt) as stop:
        asyncio.run(ab.find_async(PROBLEM, service, seed=1))
    verdict = asyncio.run(ab.find_async(PROBLEM, service, resume=stop.value))
    assert verdict.history == plainly(1).history
    assert len(service.calls) == verdict.pulls


def test_a_second_cancellation_gives_up_a_call_that_hangs():
    async def main():
        async def hang():
            for _ in range(2):
                search.cancel()
                await asyncio.sleep(0.01)
            await asyncio.Event().wait()

        search = asyncio.create_task(ab.find_async(PROBLEM, Service(hang)))
        with pytest.raises(asyncio.CancelledError) as stop:
            await search
        assert len(stop.value.history) == 9

    asyncio.run(main())


def test_errors_reach_the_caller_with_what_was_paid_for():
    async def fail():
        raise ConnectionError

    with pytest.raises(ab.PullError) as stop:
        asyncio.run(ab.find_async(PROBLEM, Service(fail)))
    assert len(stop.value.history) == 9
    with pytest.raises(ab.InputError, match="jobs"):
        asyncio.run(ab.find_async(PROBLEM, Service(), jobs=0))
