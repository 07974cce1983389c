"""The figure of a tangent kernel comparison."""

from typing import Any

from plotly.subplots import make_subplots

from descentlab.api.plots.style import colour, finished, spans_decades
from descentlab.experiments.study import Json

_MEASURES = {"gap": "Gap", "kernel_drift": "Kernel drift", "weight_drift": "Weight drift"}


def comparison_figure(result: Json) -> Any:
    widths, figure = result["widths"], make_subplots(cols=2, horizontal_spacing=0.12)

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
        add(result["means"][measure], name + fitted, 1, "Left")
    part = "test" if any(map(any, result["scores"].get("test_mse", {}).values())) else "train"
    errors = result["scores"].get(f"{part}_mse", {})
    for predictor, values in errors.items():
        add(values, predictor, 2, "Right", visible=predictor != "uncorrected" or "legendonly")
    wide = spans_decades(value for values in errors.values() for value in values)
    figure.update_xaxes(title="Width", type="log", tickvals=widths)
    figure.update_yaxes(title="Distance from the linearisation", type="log", col=1)
    figure.update_yaxes(title=f"{part.title()} MSE", type="log" if wide else "linear", col=2)
    figure.update_layout(legend_groupclick="toggleitem")
    return finished(figure, "Networks beside their linearisations", result["theory"]["text"])
