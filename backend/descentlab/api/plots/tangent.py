"""The figure of a tangent kernel comparison."""

from typing import Any

from plotly.subplots import make_subplots

from descentlab.api.plots.style import colour, finished, log_axis, spans_decades
from descentlab.experiments.study import Json

_MEASURES = {"gap": "Gap", "kernel_drift": "Kernel drift", "weight_drift": "Weight drift"}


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

    for measure, name in _MEASURES.items():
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
