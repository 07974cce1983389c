"""The playground in headless Chromium at 1280×720, with 2-8-8-8-1 and 1,000 points.

Usage: python -m benchmarks.playground [--minutes 10]
With --minutes, it also trains for that long and prints the memory in use each minute.
"""

import argparse
import shutil
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.serving import running_server

SECONDS, REPEATS = 10, 15


class Playground:
    def __init__(self, page: Page, url: str) -> None:
        self.page = page
        self.devtools = page.context.new_cdp_session(page)
        self.devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.add_init_script(path=Path(__file__).with_suffix(".js"))
        page.goto(url)
        self.measure("ready")
        self.type("Samples", "1000")
        page.get_by_role("button", name="More settings").click()
        self.type("Epochs", "1000000")
        page.keyboard.press("Escape")
        page.locator(".main-svg").first.wait_for()

    def type(self, label: str, text: str) -> None:
        self.page.get_by_label(label, exact=True).fill(text)
        self.page.keyboard.press("Enter")

    def press(self, label: str) -> None:
        self.page.get_by_role("button", name=label, exact=True).click()

    def measure(self, name: str, amount: int = 0) -> Any:
        return self.page.evaluate("(request) => measure(request)", [name, amount])

    def metric(self, name: str) -> float:
        metrics = self.devtools.send("Performance.getMetrics")["metrics"]
        return next(float(metric["value"]) for metric in metrics if metric["name"] == name)

    def latency(self, title: str, name: str) -> None:
        times = self.measure(name, REPEATS)
        print(f"{title:34} median {median(times):5.0f} ms, worst {max(times):.0f} ms")

    def frame_rate(self, title: str) -> None:
        self.measure("frames", 2)
        before = self.metric("TaskDuration")
        frames, seconds = self.measure("frames", SECONDS)
        busy = 1000 * (self.metric("TaskDuration") - before) / frames
        print(
            f"{title:34} {frames / seconds:5.1f} frames a second, {busy:.1f} ms of the page's thread each"
        )

    def memory(self, minutes: int, server: psutil.Process) -> None:
        print("minute  frames/s  heap MB  DOM nodes  browser MB  server MB")
        for minute in range(1, minutes + 1):
            frames, seconds = self.measure("frames", 60)
            self.devtools.send("HeapProfiler.collectGarbage")
            serving = [server, *server.children(recursive=True)]
            browser = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]
            sizes = [sum(p.memory_info().rss for p in group) / 1e6 for group in (browser, serving)]
            print(
                f"{minute:6} {frames / seconds:9.1f} {self.metric('JSHeapUsedSize') / 1e6:8.1f} "
                f"{self.metric('Nodes'):10.0f} {sizes[0]:11.0f} {sizes[1]:10.0f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=0)
    minutes = parser.parse_args().minutes
    with running_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        playground = Playground(
            browser.new_page(viewport={"width": 1280, "height": 720}), server.url
        )
        playground.latency("Play to first frame", "firstFrame")
        playground.latency("New seed to its first frame", "edit")
        playground.press("Play")
        playground.frame_rate("60 epochs a second")
        if minutes:
            playground.memory(minutes, psutil.Process(server.pid))
        playground.page.get_by_label("Speed", exact=True).press("End")
        playground.frame_rate("Full speed")
        playground.press("Pause")
        playground.latency("Scrub to a random epoch", "scrub")


if __name__ == "__main__":
    main()
