"""Work in a thread while the caller's own thread draws progress and waits for Ctrl-C.

The work therefore stops at a point of its choosing, with a result that is whole as far as it
goes. It can also run an event loop, which a notebook's thread has already.
"""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from descentlab.api.progress import Bar

T = TypeVar("T")
_REDRAW_SECONDS = 0.1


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
