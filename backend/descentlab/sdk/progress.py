"""A progress bar for a terminal or a notebook, drawn while the work goes on in a thread."""

import html
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from descentlab.wire import Json

T = TypeVar("T")
_DELAY_SECONDS = 0.3
_FEWEST_SECONDS_A_DRAWING = 0.09
_REDRAW_SECONDS = 0.1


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

    def __init__(self, title: str, wanted: bool, delay: float = _DELAY_SECONDS) -> None:
        self._title, self._wanted = title, wanted
        self._due = time.monotonic() + delay
        self._latest = 0.0, ""
        self._display: _Terminal | _Notebook | None = None

    def show(self, share: float, note: str, *, at_once: bool = False) -> None:
        self._latest = share, note
        if self._wanted and (at_once or time.monotonic() >= self._due):
            if self._display is None:
                self._display = _Notebook(self._title) if _in_notebook() else _Terminal(self._title)
            self._due = time.monotonic() + _FEWEST_SECONDS_A_DRAWING
            self._display.show(share, note)

    def close(self) -> None:
        if self._display:
            self._display.show(*self._latest)
        if isinstance(self._display, _Terminal):
            self._display.bar.stop()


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


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a job. `result` holds what was finished, and `path` is a saved copy of it."""

    def __init__(self, result: Any, path: Path | None) -> None:
        saved = f", and saved: descentlab.load({str(path)!r})" if path else "."
        super().__init__(f"What was finished is in this exception's `result`{saved}")
        self.result = result
        self.path = path


@dataclass
class Control:
    """The work writes `share` and `note`, and ends soon after it sees `stopping`."""

    share: float = 0.0
    note: str = ""
    stopping: bool = False


def supervised(work: Callable[[Control], T], bar: Bar) -> tuple[T, bool]:
    """What `work` gives, and whether it was interrupted. A second Ctrl-C does not wait."""
    control, outcome = Control(), Future[T]()

    def settle() -> None:
        try:
            outcome.set_result(work(control))
        except BaseException as error:
            outcome.set_exception(error)

    interrupted = False
    try:
        Thread(target=settle, daemon=True).start()
        while wait([outcome], _REDRAW_SECONDS).not_done:
            bar.show(control.share, control.note)
    except KeyboardInterrupt:
        interrupted = True
    finally:
        control.stopping = True
    value = outcome.result()
    bar.show(control.share, control.note)
    return value, interrupted
