"""Fair turns between people."""

import asyncio

from descentlab.jobs.scheduler import FairSemaphore


def holders(turns, people):
    """Who holds a place as each turn begins. Everybody asks at once, in this order."""
    holding, seen = [], []

    async def take(person):
        async with turns.take(person):
            holding.append(person)
            seen.append("".join(holding))
            await asyncio.sleep(0)
            holding.remove(person)

    async def everybody():
        await asyncio.gather(*map(take, people))

    asyncio.run(everybody())
    return seen


def test_people_alternate_however_much_each_has_asked_for():
    assert holders(FairSemaphore(1), "aaaabbc") == list("abcabaa")


def test_extra_places_are_only_for_people_who_hold_none():
    assert max(holders(FairSemaphore(2, extra=2), "aaaaaa"), key=len) == "aa"
    assert max(holders(FairSemaphore(2, extra=2), "aaabbcd"), key=len) == "aabc"
