"""The server: start-up, a job's overhead, a class of live runs, scrubbing and a full store.

Usage: python -m benchmarks.server [start] [overhead] [live] [scrub] [store]
"""

import asyncio
import json
import random
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from statistics import median
from typing import Any

import httpx
import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.serving import running_server
from descentlab.data.library import MemoryLibrary
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.train import TrainSpec

Json = dict[str, Any]

LIVE_RUNS, LIVE_SECONDS = 30, 5
STORED_JOBS = (300, 3000)
ENDLESS = 1_000_000
LONG_SWEEP = {
    "kind": "sweep",
    "axes": {"width": list(range(100, 132))},
    "training": {"epochs": ENDLESS},
}
WIDE = {
    "data": {"source": "auto_mpg"},
    "model": {"hidden": [1300, 1300], "activation": "relu"},
    "training": {"batch_size": "full", "learning_rate": 0.001, "epochs": 100},
}


def playground(epochs: int, **top: Any) -> Json:
    data, model = {"source": "spiral", "samples": 750}, {"hidden": [8, 8, 8]}
    return {"data": data, "model": model, "training": {"epochs": epochs}, **top}


def report(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


async def milliseconds(work: Awaitable[Any]) -> float:
    began = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - began)


@dataclass
class Lab:
    http: httpx.AsyncClient
    process: psutil.Process

    async def get(self, path: str, **query: Any) -> bytes:
        return (await self.http.get(path, params=query)).raise_for_status().content

    async def submit(self, spec: Json) -> str:
        """The job's path."""
        return f"jobs/{(await self.http.post('jobs', json=spec)).raise_for_status().json()['id']}"

    async def finish(self, spec: Json) -> str:
        job = await self.submit(spec)
        while (status := json.loads(await self.get(job, wait=60))["status"]) != "done":
            assert status in ("queued", "running"), status
        return job

    async def result(self, spec: Json) -> bytes:
        return await self.get(f"{await self.finish(spec)}/result")

    def stream(self, job: str) -> connect:
        return connect(f"ws{str(self.http.base_url)[4:]}{job}/stream?units=true", proxy=None)

    async def play(self) -> None:
        async with self.stream(await self.submit(playground(10, pace=60))) as stream:
            await next_frame(stream)

    def cpu_seconds(self) -> np.ndarray[Any, Any]:
        """Of the server, and of its workers."""
        groups = [self.process], self.process.children()
        return np.array([sum(sum(each.cpu_times()[:2]) for each in group) for group in groups])


@asynccontextmanager
async def new_lab() -> AsyncIterator[Lab]:
    with running_server() as server:
        address = f"{server.url}api/"
        async with httpx.AsyncClient(base_url=address, timeout=300, trust_env=False) as http:
            yield Lab(http, psutil.Process(server.pid))


async def next_frame(stream: ClientConnection) -> None:
    while isinstance(await stream.recv(), str):
        pass


async def start(warm: Lab) -> None:
    began = time.perf_counter()
    async with new_lab() as lab:
        await lab.get("health")
        report("Start, until it serves", f"{time.perf_counter() - began:.1f} s")
        await lab.play()
        report("Start, until the first frame", f"{time.perf_counter() - began:.1f} s")
        await lab.submit(playground(ENDLESS))
        await lab.get(await lab.submit(LONG_SWEEP), wait=3)
        began = time.perf_counter()
    report("SIGTERM during a run and a sweep", f"{time.perf_counter() - began:.1f} s")
    plays = [await milliseconds(warm.play()) for _ in range(9)]
    report("Play, until the first frame", f"{median(plays):.0f} ms")


async def overhead(lab: Lab) -> None:
    async def bare(spec: Json) -> None:
        Run(resolve(TrainSpec.parse(spec), MemoryLibrary())).advance()

    jobs = {f"2-8-8-8-1, {epochs:,} epochs": playground(epochs) for epochs in (200, 2000, 20_000)}
    for name, spec in (jobs | {"9-1300-1300-1, 100 epochs": WIDE}).items():
        times = [[await milliseconds(way(spec)) for way in (bare, lab.result)] for _ in range(4)]
        engine, served = np.median(times[1:], axis=0)
        extra = f"{served - engine:+,.0f} ms, {served / engine - 1:+.0%}"
        report(f"A job through REST: {name}", f"{served:,.0f} ms; bare {engine:,.0f} ms ({extra})")


async def crowd(lab: Lab, name: str, pace: float | None) -> None:
    jobs = [await lab.submit(playground(ENDLESS, pace=pace)) for _ in range(LIVE_RUNS)]
    frames = np.zeros(LIVE_RUNS)

    async def watch(index: int) -> None:
        async with lab.stream(jobs[index]) as stream:
            while True:
                await next_frame(stream)
                frames[index] += 1

    watchers = [asyncio.create_task(watch(index)) for index in range(LIVE_RUNS)]
    await asyncio.sleep(1)
    frames[:], calls, began, used = 0, [], time.perf_counter(), lab.cpu_seconds()
    while (seconds := time.perf_counter() - began) < LIVE_SECONDS:
        calls.append(await milliseconds(lab.get(random.choice(jobs))))
        await asyncio.sleep(0.01)
    server, workers = 1000 * (lab.cpu_seconds() - used) / frames.sum()
    report(
        f"{LIVE_RUNS} live runs {name}",
        f"slowest {frames.min() / seconds:.0f} frames/s; "
        f"API p99 {np.quantile(calls, 0.99):.0f} ms; "
        f"CPU a frame {server:.2f} ms in the server, {workers:.2f} ms in workers",
    )
    for job, watcher in zip(jobs, watchers, strict=True):
        watcher.cancel()
        await lab.http.delete(job)


async def live(lab: Lab) -> None:
    await crowd(lab, "at 60 epochs a second", 60)
    await crowd(lab, "at full speed", None)
    sweep, run = await lab.submit(LONG_SWEEP), await lab.submit(playground(ENDLESS, pace=60))
    async with lab.stream(run) as stream:
        for _ in range(4 * 60):  # while the sweep's workers start
            await next_frame(stream)
        gaps = [await milliseconds(next_frame(stream)) for _ in range(3 * 60)]
    report(
        "A run at 60 epochs a second, with a sweep on every core",
        f"{1000 / np.mean(gaps):.0f} frames/s; longest gap {max(gaps):.0f} ms",
    )
    await lab.http.delete(run)
    report("Deleting that sweep", f"{await milliseconds(lab.http.delete(sweep)):.0f} ms")


async def scrub(lab: Lab) -> None:
    job = await lab.finish(playground(10_000))
    times = [
        await milliseconds(lab.get(f"{job}/frames/{epoch}", format="binary", units=True))
        for epoch in random.sample(range(10_001), 200)
    ]
    report("Scrubbing 10,000 epochs", f"median {median(times):.0f} ms; worst {max(times):.0f} ms")


async def store(lab: Lab) -> None:
    for count in STORED_JOBS:
        for _ in range(count - json.loads(await lab.get("jobs"))["total"]):
            await lab.finish(playground(1))
        listing = median([await milliseconds(lab.get("jobs")) for _ in range(20)])
        new_job = median([await milliseconds(lab.result(playground(1))) for _ in range(20)])
        memory = lab.process.memory_info().rss / 1e6
        report(
            f"With {count:,} stored jobs",
            f"list {listing:.1f} ms; a one-epoch job {new_job:.1f} ms; server {memory:.0f} MB",
        )


PARTS: list[Callable[[Lab], Awaitable[None]]] = [start, overhead, live, scrub, store]


async def main(chosen: list[str]) -> None:
    print("| What | Measured |\n|---|---|")
    async with new_lab() as lab:
        await lab.finish(playground(1))
        await asyncio.sleep(6)  # until every worker that starts with the server is warm
        for part in PARTS:
            if not chosen or part.__name__ in chosen:
                await part(lab)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
