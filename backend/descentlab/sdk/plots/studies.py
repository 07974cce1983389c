"""Figures of sweeps and of tangent kernel comparisons."""

from math import log10
from typing import Any

import numpy as np
from plotly import graph_objects as go
from plotly.subplots import make_subplots

from descentlab.experiments.sweep.series import are_numbers
from descentlab.sdk.plots.style import (
    MUTED,
    PARTS,
    colour,
    faint,
    finished,
    log_axis,
    spans_decades,
    text,
)
from descentlab.wire import Json

_MOST_BANDS = 3
_MOST_MARKERS = 40
_MEASURES = {"error_rate": "Share misclassified", "mse": "Mean squared error", None: "Error"}
_THRESHOLD_LABEL = {
    "font": {"size": 11, "color": MUTED},
    "textposition": "end",
    "textangle": 0,
    "xanchor": "left",
    "yanchor": "top",
}
_DASHES = {"train": "dash", "validation": "dot"}
_KERNEL_DASHES = ("dashdot", "longdash", "longdashdot", "dot")
_DISTANCES = {"gap": "Gap", "kernel_drift": "Kernel drift", "weight_drift": "Weight drift"}


def error_figure(result: Json) -> Any:
    """Each curve's median errors, with a band for the middle half of its trials."""
    curves, figure = result["summaries"], go.Figure()
    few, x_axis = len(curves) <= _MOST_BANDS, _x_axis(result)
    for index, curve in enumerate(curves):
        x = [text(v) for v in curve["x"]] if x_axis["type"] == "category" else curve["x"]
        place = _place(curve, curves)
        for part in (part for part in PARTS if part in curve and _known(curve[part]["median"])):
            shade = PARTS[part] if len(curves) == 1 else colour(index)
            dash = "solid" if part == "test" or len(curves) == 1 else _DASHES[part]
            name = ", ".join(filter(None, [part.title(), place]))
            if few:
                figure.add_trace(_band(x, curve[part], shade, name))
            figure.add_trace(_line(x, curve[part]["median"], name, shade, dash))
        for dash, (predictor, errors) in zip(
            _KERNEL_DASHES, curve.get("kernel", {}).items(), strict=False
        ):
            name = ", ".join(filter(None, [f"Test, {predictor}", place]))
            shade = PARTS["validation"] if len(curves) == 1 else colour(index)
            figure.add_trace(_line(x, errors["test"]["median"], name, shade, dash))
        if few and curve["threshold"]:
            label = {"text": " Interpolation threshold" * (index == 0), **_THRESHOLD_LABEL}
            at = x[curve["x"].index(curve["threshold"]["x"])]
            line = {
                "color": MUTED if len(curves) == 1 else colour(index),
                "dash": "dot",
                "width": 1,
            }
            figure.add_shape(
                type="line", x0=at, x1=at, yref="paper", y0=0, y1=1, line=line, label=label
            )
    figure.update_layout(xaxis=x_axis, yaxis=_y_axis(result), showlegend=True)
    return finished(figure, f"Error by {_axis_name(result['along'])}", _caption(result))


def heatmap_figure(result: Json) -> Any:
    """The median test error of each setting over the epochs. `result` is along epochs."""
    curves = result["summaries"]
    epochs = sorted({epoch for curve in curves for epoch in curve["x"] if epoch})
    by_epoch = (dict(zip(c["x"], c["test"]["median"], strict=True)) for c in curves)
    errors = np.array([[found.get(epoch) for epoch in epochs] for found in by_epoch], float).T
    known = errors[np.isfinite(errors)]
    heatmap = go.Heatmap(
        x=[_place(curve, curves) for curve in curves],
        y=epochs,
        z=errors,
        # The first epochs' errors would leave no colours for the rest.
        zmin=known.min() if len(known) else None,
        zmax=np.quantile(known, 0.9) if len(known) else None,
        colorscale="Viridis",
        colorbar={"title": {"text": _MEASURES[result["measure"]], "side": "right"}},
    )
    figure = go.Figure(heatmap)
    figure.update_layout(xaxis_type="category", yaxis={"title": "Epoch", **log_axis(epochs)})
    return finished(figure, "Median test error by setting and epoch")


def _known(values: list[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _axis_name(path: str) -> str:
    return path.rpartition(".")[2].replace("_", " ") if not path[-1].isdigit() else path


def _place(curve: Json, curves: list[Json]) -> str:
    """The values that tell a curve from the others."""
    return ", ".join(
        text(f"{_axis_name(path)} {value}")
        for path, value in curve["at"].items()
        if any(other["at"][path] != value for other in curves)
    )


def _caption(result: Json) -> str:
    count = max if result["along"] == "epochs" else sum  # along epochs, a curve is one setting
    lost = sum(count(curve["diverged"]) for curve in result["summaries"])
    verdict = "" if "ranking" in result else result["verdict"]["text"]
    return f"{verdict} Cells left out for diverging: {lost:,}." if lost else str(verdict)


def _x_axis(result: Json) -> Json:
    x, title = result["summaries"][0]["x"], _axis_name(result["along"]).capitalize()
    if not are_numbers(x):
        return {"title": title, "type": "category"}
    is_log = result["along"] == "epochs" or min(x) > 0
    return {"title": title, **(log_axis(x) if is_log else {"type": "linear"})}


def _y_axis(result: Json) -> Json:
    title = f"{_MEASURES[result['measure']]} (median)"
    tests = [value for c in result["summaries"] for value in _known(c["test"]["median"]) if value]
    if result["measure"] == "error_rate":
        return {"title": title, "tickformat": ".1~%", "rangemode": "tozero"}
    if not spans_decades(tests):
        return {"title": title, "rangemode": "tozero"}
    # A perfect fit's training error would otherwise stretch the axis over thirty decades.
    ends = min(tests) / 10, 3 * max(tests)
    return {"title": title, **log_axis(ends), "range": [log10(end) for end in ends]}


def _line(x: list[Any], y: list[float | None], name: str, shade: str, dash: str) -> Any:
    mode = "lines+markers" if dash == "solid" and len(x) <= _MOST_MARKERS else "lines"
    line = {"color": shade, "dash": dash}
    return go.Scatter(x=x, y=y, name=name, legendgroup=name, mode=mode, line=line)


def _band(x: list[Any], band: Json, shade: str, name: str) -> Any:
    known = [index for index, low in enumerate(band["low"]) if low is not None]
    return go.Scatter(
        x=[x[index] for index in [*known, *known[::-1]]],
        y=[
            *(band["high"][index] for index in known),
            *(band["low"][index] for index in known[::-1]),
        ],
        mode="none",
        fill="toself",
        fillcolor=faint(shade),
        hoverinfo="skip",
        legendgroup=name,
        showlegend=False,
    )


def comparison_figure(result: Json) -> Any:
    widths, figure = result["widths"], make_subplots(cols=2, horizontal_spacing=0.16)

    def add(values: list[float | None], name: str, column: int, group: str, **more: Any) -> None:
        figure.add_scatter(
            x=widths,
            y=values,
            name=name,
            mode="lines+markers",
            line_color=colour(len(figure.data)),
            legendgroup=group,
            legendgrouptitle_text=group,
            row=1,
            col=column,
            **more,
        )

    for measure, name in _DISTANCES.items():
        slope = result["slopes"][measure]
        fitted = "" if slope is None else f", slope {slope:.2f}"
        add(result["means"][measure], name + fitted, 1, "Distance")
    part = "test" if any(map(any, result["scores"].get("test_mse", {}).values())) else "train"
    errors = result["scores"].get(f"{part}_mse", {})
    for predictor, values in errors.items():
        add(values, predictor, 2, "Error", visible=predictor != "uncorrected" or "legendonly")
    distances = [value for values in result["means"].values() for value in values]
    scores = [value for values in errors.values() for value in values]
    figure.update_xaxes(title="Width", type="log", tickvals=widths)
    figure.update_yaxes(title="Distance from the linearisation", col=1, **log_axis(distances))
    scale = log_axis(scores) if spans_decades(scores) else {"rangemode": "tozero"}
    figure.update_yaxes(title=f"{part.title()} MSE", col=2, **scale)
    figure.update_layout(legend_groupclick="toggleitem")
    return finished(figure, "Networks beside their linearisations", result["theory"]["text"])
