"""Figures of one training run."""

from typing import Any

import numpy as np
from plotly import graph_objects as go
from plotly.subplots import make_subplots

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.experiments.fitted import FittedModel, chosen_classes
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

_MOST_POINTS = 3_000  # of each part
_GRID = 200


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


def fit_figure(model: FittedModel, data: Prepared) -> Any:
    """A curve for one input, regions for two, and otherwise predictions against the truth."""
    encoding = model.encoding
    plain_inputs = 0 if any(c.categories for c in encoding.columns) else len(encoding.columns)
    if encoding.classes is not None:
        return _regions(model, data) if plain_inputs == 2 else _confusion(model, data)
    if plain_inputs == 1 and len(encoding.targets) == 1:
        return _curve(model, data)
    return _against_truth(model, data)


def _thinned(values: Array) -> Array:
    return values[:: -(-len(values) // _MOST_POINTS)]


def _axis(values: Array) -> Array:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.05 * (high - low) or 1
    return np.asarray(np.linspace(low - margin, high + margin, _GRID))


def _dots(x: Array, y: Array, part: str, **more: Any) -> Any:
    marker = {"color": PARTS[part], "size": 6, "opacity": 0.7}
    return go.Scatter(x=x, y=y, name=part.title(), mode="markers", marker=marker, **more)


def _curve(model: FittedModel, data: Prepared) -> Any:
    encoding, x, figure = model.encoding, data.samples.x[:, 0], go.Figure()
    for part, rows in data.parts.items():
        y = encoding.target_units(_thinned(rows.y))[:, 0]
        figure.add_trace(_dots(x[_thinned(rows.index)], y, part))
    along = _axis(x)
    figure.add_scatter(x=along, y=model.predict(along)["predictions"], name="Network")
    figure.update_traces(line_color=colour(1), selector={"name": "Network"})
    figure.update_layout(
        xaxis_title=text(encoding.columns[0].name), yaxis_title=text(encoding.targets[0])
    )
    return finished(figure, "The fitted curve")


def _against_truth(model: FittedModel, data: Prepared) -> Any:
    encoding, figure = model.encoding, go.Figure()
    for part, rows in data.parts.items():
        true = encoding.target_units(_thinned(rows.y))
        predicted = encoding.target_units(model.outputs(_thinned(rows.x)))
        names = [text(name) for name in encoding.targets] * len(true)
        figure.add_trace(_dots(true.ravel(), predicted.ravel(), part, hovertext=names))
    ends = [data.samples.y.min(), data.samples.y.max()]
    line = {"color": MUTED, "dash": "dot", "width": 1}
    figure.add_scatter(x=ends, y=ends, name="Exact", mode="lines", line=line)
    name = text(encoding.targets[0]) if len(encoding.targets) == 1 else "targets"
    figure.update_layout(xaxis_title=f"True {name}", yaxis_title=f"Predicted {name}")
    return finished(figure, "Predicted against true")


def _chosen(model: FittedModel, inputs: Array) -> Array:
    return chosen_classes(model.network.logits(inputs))


def _regions(model: FittedModel, data: Prepared) -> Any:
    encoding, x = model.encoding, data.samples.x
    classes, across, up = encoding.classes or [], _axis(x[:, 0]), _axis(x[:, 1])
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    last = len(classes) - 1
    regions = go.Heatmap(
        x=across,
        y=up,
        z=_chosen(model, encoding.inputs(grid)).reshape(_GRID, _GRID),
        zmin=0,
        zmax=last,
        colorscale=[(index / last, faint(colour(index), 0.25)) for index in range(last + 1)],
        showscale=False,
        hoverinfo="skip",
    )
    figure = go.Figure(regions)
    for part, rows in data.parts.items():
        for index, label in enumerate(classes):
            points = x[_thinned(rows.index)[_thinned(rows.y) == index]]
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
    part, rows = list(data.parts.items())[-1]
    labels = [text(label) for label in model.encoding.classes or ()]
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (rows.y, _chosen(model, rows.x)), 1)
    look = {"colorscale": ["#f7f7fa", PARTS["train"]], "texttemplate": "%{z}", "showscale": False}
    figure = go.Figure(go.Heatmap(x=labels, y=labels, z=counts, **look))
    figure.update_xaxes(title="Predicted", type="category")
    figure.update_yaxes(title="True", type="category", autorange="reversed")
    return finished(figure, f"Confusion matrix of the {part} rows")
