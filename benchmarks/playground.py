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
from playwright.sync_api import Browser, sync_playwright

from benchmarks.serving import running_server

SECONDS, REPEATS = 10, 15


class Playground:
    def __init__(self, browser: Browser, url: str) -> None:
        self.page = page = browser.new_page(viewport={"width": 1280, "height": 720})
        self.devtools = page.context.new_cdp_session(page)
        self.devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.add_init_script(path=Path(__file__).with_suffix(".js"))
        page.goto(url)
        self.opening = self.measure("ready")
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
        row(title, f"{median(times):.0f} ms", f"the median of {REPEATS}; worst {max(times):.0f} ms")

    def frame_rate(self, title: str) -> None:
        """A frame counts when the surface and the network are painted with a new epoch."""
        self.measure("frames", 2)
        before = self.metric("TaskDuration")
        frames, seconds = self.measure("frames", SECONDS)
        busy = 1000 * (self.metric("TaskDuration") - before) / frames
        row(
            title,
            f"{frames / seconds:.1f} frames a second",
            f"{busy:.1f} ms of the page's thread each",
        )

    def memory(self, minutes: int, server: psutil.Process) -> None:
        print()
        head("Minute", "Frames a second", "Heap, MB", "DOM nodes", "Browser, MB", "Server, MB")
        for minute in range(1, minutes + 1):
            frames, seconds = self.measure("frames", 60)
            self.devtools.send("HeapProfiler.collectGarbage")
            browser = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]
            row(
                f"{minute}",
                f"{frames / seconds:.1f}",
                f"{self.metric('JSHeapUsedSize') / 1e6:.1f}",
                f"{self.metric('Nodes'):.0f}",
                megabytes(browser),
                megabytes([server, *server.children(recursive=True)]),
            )


def megabytes(processes: list[psutil.Process]) -> str:
    """The memory that is theirs alone, so that shared libraries are not counted many times."""
    return f"{sum(process.memory_full_info().uss for process in processes) / 1e6:.0f}"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def head(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=0)
    minutes = parser.parse_args().minutes
    with running_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        Playground(browser, server.url).page.close()  # waits for the workers to be warm
        playground = Playground(browser, server.url)
        head("Playground", "Result", "Note")
        row("Opening to the first picture", f"{playground.opening:.0f} ms", "empty browser cache")
        playground.latency("Play to the first frame", "firstFrame")
        playground.latency("A changed setting to its first frame", "edit")
        playground.press("Play")
        playground.frame_rate("Training at 60 epochs a second")
        playground.page.get_by_label("Speed", exact=True).press("End")
        playground.frame_rate("Training at full speed")
        playground.press("Pause")
        playground.latency("Scrubbing to a random epoch", "scrub")
        if minutes:
            playground.page.close()
            playground = Playground(browser, server.url)
            playground.press("Play")
            playground.memory(minutes, psutil.Process(server.pid))


if __name__ == "__main__":
    main()
