"""A progress bar, for a terminal or a notebook."""

import html
import sys
import time
from typing import Any

from descentlab.experiments.study import Json

_DELAY_SECONDS = 0.3
_FEWEST_SECONDS_A_DRAWING = 0.09


def score_note(metrics: Json) -> str:
    """The one score that says most."""
    for name in ("validation", "test", "train"):
        if (accuracy := metrics.get(f"{name}_accuracy")) is not None:
            return f"{name} accuracy {accuracy:.1%}"
        if (error := metrics.get(f"{name}_mse")) is not None:
            return f"{name} MSE {error:.3g}"
    return ""


class Bar:
    """It appears after `delay` seconds, so that a short job neither flickers nor waits for it."""

    def __init__(self, title: str, delay: float) -> None:
        self._title = title
        self._due = time.monotonic() + delay
        self._latest = 0.0, ""
        self._display: _Terminal | _Notebook | None = None

    def show(self, share: float, note: str, *, at_once: bool = False) -> None:
        if self._display is None and (at_once or time.monotonic() >= self._due):
            self._display = _Notebook(self._title) if _in_notebook() else _Terminal(self._title)
        self._latest = share, note
        if self._display and (at_once or time.monotonic() >= self._due):
            self._due = time.monotonic() + _FEWEST_SECONDS_A_DRAWING
            self._display.show(share, note)

    def close(self) -> None:
        if self._display:
            self._display.show(*self._latest)
        if isinstance(self._display, _Terminal):
            self._display.bar.stop()


class _NoBar(Bar):
    def show(self, share: float, note: str, *, at_once: bool = False) -> None:
        pass


def bar_for(title: str, wanted: bool, delay: float = _DELAY_SECONDS) -> Bar:
    return Bar(title, delay) if wanted else _NoBar(title, delay)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _Terminal:
    def __init__(self, title: str) -> None:
        from rich import progress
        from rich.console import Console

        self.bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
            progress.TextColumn("{task.fields[note]}", markup=False),
            console=Console(stderr=True),
            auto_refresh=False,
            redirect_stdout=False,
        )
        self._task = self.bar.add_task(title, total=1, note="")
        self.bar.start()

    def show(self, share: float, note: str) -> None:
        self.bar.update(self._task, completed=share, note=note, refresh=True)


class _Notebook:
    """Plain HTML, which needs no widgets and stays in the saved notebook."""

    def __init__(self, title: str) -> None:
        from IPython.display import DisplayHandle

        self._title = title
        self._handle: Any = DisplayHandle()
        self._draw = self._handle.display

    def show(self, share: float, note: str) -> None:
        title, text = html.escape(self._title), html.escape(f"{share:.0%} {note}")
        markup = f'{title} <progress value="{share:.3f}"></progress> {text}'
        self._draw({"text/html": markup, "text/plain": f"{self._title} {share:.0%}"}, raw=True)
        self._draw = self._handle.update
