"""What the figures share."""

import html
import textwrap
from collections.abc import Iterable
from math import ceil, log10
from typing import Any

from plotly.colors import hex_to_rgb

PARTS = {"train": "#4f46d8", "validation": "#0b8a7a", "test": "#d9416f"}
MUTED = "#5d6175"
# Okabe and Ito's palette for colour-blind readers, extended with three of Paul Tol's.
_SERIES = (
    "#1679c0", "#e8930c", "#009e73", "#cc79a7", "#56b4e9",
    "#c84c09", "#c9bd1e", "#332288", "#8a8a8a", "#882255",
)  # fmt: skip
_WIDE_RANGE = 60
_CAPTION_WIDTH = 100


def colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


def faint(hex_colour: str, opacity: float = 0.15) -> str:
    return "rgba({}, {}, {}, {})".format(*hex_to_rgb(hex_colour), opacity)


def text(value: object) -> str:
    """Plotly reads tags in its text, and a user's names must stay as they are."""
    return html.escape(str(value), quote=False)


def spans_decades(values: Iterable[float | None]) -> bool:
    positive = [value for value in values if value and value > 0]
    return bool(positive) and max(positive) > _WIDE_RANGE * min(positive)


def log_axis(values: Iterable[float | None]) -> dict[str, Any]:
    """A logarithmic axis for these values, labelled in plain numbers that do not collide."""
    positive = [value for value in values if value and value > 0] or [1]
    decades = log10(max(positive)) - log10(min(positive))
    step = ceil(decades / 7) if decades > 3.4 else "D2" if decades > 0.7 else None
    return {"type": "log", "dtick": step, "tickformat": "~g", "minorloglabels": "complete"}


def finished(figure: Any, title: str, caption: str = "") -> Any:
    lines = [text(line) for line in textwrap.wrap(caption, _CAPTION_WIDTH)]
    return figure.update_layout(
        template="plotly_white",
        title={
            "text": text(title),
            "subtitle": {"text": "<br>".join(lines), "font": {"size": 12, "color": MUTED}},
            "yref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 28},
        },
        margin={"t": 70 + 16 * len(lines)},
    )
