"""Plotly figures of results, in the colours of the pages."""

import html
import textwrap
from collections.abc import Iterable
from math import ceil, log10
from typing import Any

import numpy as np
from plotly import graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from descentlab.data.prepare import Prepared, Rows, evenly
from descentlab.data.samples import Array
from descentlab.experiments.fitted import FittedModel, chosen_classes
from descentlab.experiments.sweep.statistics import are_numbers
from descentlab.experiments.views.frames import confusion, held_out
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json

PARTS = {"train": "#4f46d8", "validation": "#0b8a7a", "test": "#d9416f"}
MUTED = "#5d6175"
# Okabe and Ito's palette for colour-blind readers, extended with three of Paul Tol's.
_SERIES = (
    "#1679c0", "#e8930c", "#009e73", "#cc79a7", "#56b4e9",
    "#c84c09", "#c9bd1e", "#332288", "#8a8a8a", "#882255",
)  # fmt: skip
_WIDE_RANGE = 60
_CAPTION_WIDTH = 100
_MOST_POINTS = 3_000  # of each part
_GRID = 200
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
_GUIDE = {"dash": "dot", "width": 1}
_DASHES = {"train": "dash", "validation": "dot"}
_KERNEL_DASHES = ("dashdot", "longdash", "longdashdot", "dot")
_DISTANCES = {"gap": "Gap", "kernel_drift": "Kernel drift", "weight_drift": "Weight drift"}


def history_figure(result: Json) -> Any:
    history = result["history"]
    scores = {"cost": "Cost"}
    scores |= {"accuracy": "Accuracy"} if result["classes"] else {"mse": "Mean squared error"}
    figure = make_subplots(cols=2, horizontal_spacing=0.12)
    for column, (score, title) in enumerate(scores.items(), 1):
        lines = {part: history[key] for part in PARTS if (key := f"{part}_{score}") in history}
        for part, values in lines.items():
            look = {"legendgroup": part, "showlegend": column == 1, "line_color": PARTS[part]}
            figure.add_scatter(y=values, name=part.title(), mode="lines", row=1, col=column, **look)
        if score == "accuracy":
            scale = {"tickformat": ".1~%"}
        else:
            scale = log_axis(lines["train"]) if spans_decades(lines["train"]) else {}
        figure.update_yaxes(title=title, col=column, **scale)
    if result["kept_epoch"] != result["epoch"]:
        figure.add_vline(result["kept_epoch"], line_dash="dot", annotation_text=" Kept")
    figure.update_xaxes(title="Epoch")
    return finished(figure, "Training", (result["divergence"] or {}).get("advice", ""))


def roc_figure(result: Json) -> Any:
    if not (roc := result.get("roc")):
        raise Refusal("A ROC curve needs a finished run on two classes, with rows of both.", "view")
    part = result["headline"]["part"]
    figure = go.Figure(layout={"showlegend": False})
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line={"color": MUTED, "dash": "dot"})
    rates = {"x": roc["false_positive_rate"], "y": roc["true_positive_rate"]}
    figure.add_scatter(**rates, mode="lines", line_color=PARTS[part])
    figure.update_layout(xaxis_title="False positive rate", yaxis_title="True positive rate")
    area = result["metrics"][f"{part}_auc"]
    return finished(figure, f"Finding {result['classes'][1]}", f"AUC {area:.3f} on the {part} rows")


def fit_figure(model: FittedModel, data: Prepared) -> Any:
    """A curve for one input, regions for two, and otherwise predictions against the truth."""
    encoding = model.encoding
    plain_inputs = 0 if any(c.categories for c in encoding.columns) else len(encoding.columns)
    if encoding.classes is not None:
        return _regions(model, data) if plain_inputs == 2 else _confusion(model, data)
    if plain_inputs == 1 and len(encoding.targets) == 1:
        return _curve(model, data)
    return _against_truth(model, data)


def _curve(model: FittedModel, data: Prepared) -> Any:
    encoding, x, figure = model.encoding, data.samples.x[:, 0], go.Figure()
    for part, rows in _drawn(data):
        figure.add_trace(_dots(x[rows.index], encoding.target_units(rows.y)[:, 0], part))
    along = _across(x)
    predicted = model.predict(along)["predictions"]
    figure.add_scatter(x=along, y=predicted, name="Network", line_color=colour(1))
    figure.update_xaxes(title=text(encoding.columns[0].name))
    figure.update_yaxes(title=text(encoding.targets[0]))
    return finished(figure, "The fitted curve")


def _against_truth(model: FittedModel, data: Prepared) -> Any:
    encoding, figure = model.encoding, go.Figure()
    for part, rows in _drawn(data):
        true = encoding.target_units(rows.y)
        predicted = encoding.target_units(model.outputs(rows.x))
        names = [text(name) for name in encoding.targets] * len(true)
        figure.add_trace(_dots(true.ravel(), predicted.ravel(), part, hovertext=names))
    ends = [data.samples.y.min(), data.samples.y.max()]
    figure.add_scatter(x=ends, y=ends, name="Exact", mode="lines", line={"color": MUTED, **_GUIDE})
    name = text(encoding.targets[0]) if len(encoding.targets) == 1 else "targets"
    figure.update_layout(xaxis_title=f"True {name}", yaxis_title=f"Predicted {name}")
    return finished(figure, "Predicted against true")


def _regions(model: FittedModel, data: Prepared) -> Any:
    encoding, x = model.encoding, data.samples.x
    classes, across, up = encoding.classes or [], _across(x[:, 0]), _across(x[:, 1])
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    last = len(classes) - 1
    regions = go.Heatmap(
        x=across,
        y=up,
        z=chosen_classes(model.network.logits(encoding.inputs(grid))).reshape(_GRID, _GRID),
        zmin=0,
        zmax=last,
        colorscale=[(index / last, faint(colour(index), 0.25)) for index in range(last + 1)],
        showscale=False,
        hoverinfo="skip",
    )
    figure = go.Figure(regions)
    for part, rows in _drawn(data):
        for index, label in enumerate(classes):
            points = x[rows.index[rows.y == index]]
            symbol = "circle" if part == "train" else "circle-open"
            figure.add_scatter(
                x=points[:, 0],
                y=points[:, 1],
                name=text(label),
                mode="markers",
                marker={"color": colour(index), "symbol": symbol, "size": 6},
                legendgroup=str(index),
                showlegend=part == "train",
            )
    first, second = (text(column.name) for column in encoding.columns)
    figure.update_xaxes(title=first, range=across[[0, -1]], showgrid=False, zeroline=False)
    figure.update_yaxes(title=second, range=up[[0, -1]], showgrid=False, zeroline=False)
    return finished(figure, "Class regions", "Hollow points were held out.")


def _confusion(model: FittedModel, data: Prepared) -> Any:
    part, rows = held_out(data)
    labels = [text(label) for label in model.encoding.classes or ()]
    counts = confusion(rows.y, chosen_classes(model.network.logits(rows.x)), len(labels))
    look = {"colorscale": ["#f7f7fa", PARTS["train"]], "texttemplate": "%{z}", "showscale": False}
    figure = go.Figure(go.Heatmap(x=labels, y=labels, z=counts, **look))
    figure.update_xaxes(title="Predicted", type="category")
    figure.update_yaxes(title="True", type="category", autorange="reversed")
    return finished(figure, f"Confusion matrix of the {part} rows")


def _drawn(data: Prepared) -> list[tuple[str, Rows]]:
    return [(part, rows.at(evenly(len(rows), _MOST_POINTS))) for part, rows in data.parts.items()]


def _across(values: Array) -> Array:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.05 * (high - low) or 1
    return np.asarray(np.linspace(low - margin, high + margin, _GRID))


def _dots(x: Array, y: Array, part: str, **more: Any) -> Any:
    marker = {"color": PARTS[part], "size": 6, "opacity": 0.7}
    return go.Scatter(x=x, y=y, name=part.title(), mode="markers", marker=marker, **more)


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
        kernels = curve.get("kernel", {}).items()
        for dash, (predictor, errors) in zip(_KERNEL_DASHES, kernels, strict=False):
            name = ", ".join(filter(None, [f"Test, {predictor}", place]))
            shade = PARTS["validation"] if len(curves) == 1 else colour(index)
            figure.add_trace(_line(x, errors["test"]["median"], name, shade, dash))
        if few and curve["threshold"]:
            label = {"text": " Interpolation threshold" * (index == 0), **_THRESHOLD_LABEL}
            at = x[curve["x"].index(curve["threshold"]["x"])]
            line = {"color": MUTED if len(curves) == 1 else colour(index), **_GUIDE}
            figure.add_shape(
                type="line", x0=at, x1=at, yref="paper", y0=0, y1=1, line=line, label=label
            )
    figure.update_layout(xaxis=x_axis, yaxis=_y_axis(result), showlegend=True)
    return finished(figure, f"Error by {_axis_name(result['along'])}", _caption(result))


def _line(x: list[Any], y: list[float | None], name: str, shade: str, dash: str) -> Any:
    mode = "lines+markers" if dash == "solid" and len(x) <= _MOST_MARKERS else "lines"
    line = {"color": shade, "dash": dash}
    return go.Scatter(x=x, y=y, name=name, legendgroup=name, mode=mode, line=line)


def _band(x: list[Any], band: Json, shade: str, name: str) -> Any:
    known = [at for at, low in zip(x, band["low"], strict=True) if low is not None]
    return go.Scatter(
        x=[*known, *known[::-1]],
        y=[*_known(band["high"]), *_known(band["low"])[::-1]],
        mode="none",
        fill="toself",
        fillcolor=faint(shade),
        hoverinfo="skip",
        legendgroup=name,
        showlegend=False,
    )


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


def _caption(result: Json) -> str:
    count = max if result["along"] == "epochs" else sum  # along epochs, a curve is one setting
    lost = sum(count(curve["diverged"]) for curve in result["summaries"])
    verdict = "" if "ranking" in result else result["verdict"]["text"]
    return f"{verdict} Cells left out for diverging: {lost:,}." if lost else str(verdict)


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


def _place(curve: Json, curves: list[Json]) -> str:
    """The values that tell a curve from the others."""
    return ", ".join(
        text(f"{_axis_name(path)} {value}")
        for path, value in curve["at"].items()
        if any(other["at"][path] != value for other in curves)
    )


def _axis_name(path: str) -> str:
    return path.rpartition(".")[2].replace("_", " ") if not path[-1].isdigit() else path


def _known(values: list[float | None]) -> list[float]:
    return [value for value in values if value is not None]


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


def log_axis(values: Iterable[float | None]) -> dict[str, Any]:
    """A logarithmic axis for these values, labelled in plain numbers that do not collide."""
    positive = [value for value in values if value and value > 0] or [1]
    decades = log10(max(positive)) - log10(min(positive))
    step = ceil(decades / 7) if decades > 3.4 else "D2" if decades > 0.7 else None
    return {"type": "log", "dtick": step, "tickformat": "~g", "minorloglabels": "complete"}


def spans_decades(values: Iterable[float | None]) -> bool:
    positive = [value for value in values if value and value > 0]
    return bool(positive) and max(positive) > _WIDE_RANGE * min(positive)


def text(value: object) -> str:
    """Plotly reads tags in its text, and a user's names must stay as they are."""
    return html.escape(str(value), quote=False)


def colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


def faint(hex_colour: str, opacity: float = 0.15) -> str:
    return "rgba({}, {}, {}, {})".format(*hex_to_rgb(hex_colour), opacity)
