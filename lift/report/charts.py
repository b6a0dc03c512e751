"""Charts, as Plotly figures that the browser draws."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from plotly.offline import get_plotlyjs

from lift.report.site import Site

Figure = dict[str, Any]


@dataclass(frozen=True)
class Estimate:
    """A share from 0 to 1, with its interval."""

    value: float
    low: float
    high: float


def add_library(site: Site) -> None:
    site.write("static/plotly.min.js", get_plotlyjs())


def bars(title: str, axis: str, labels: Sequence[str], series: Mapping[str, Mapping[str, int]]) -> Figure:
    """Counts by label, with a stacked part for each series."""
    traces = [
        {"type": "bar", "name": _text(name), "x": _texts(labels), "y": [counts.get(x, 0) for x in labels]}
        for name, counts in series.items()
    ]
    return _figure(title, traces, axis, {"rangemode": "tozero"}, legend=any(series))


def lines(
    title: str, axis: str, labels: Sequence[str], series: Mapping[str, Mapping[str, Estimate]]
) -> Figure:
    """Percentages by label, with a line for each series."""
    traces = []
    for name, estimates in series.items():
        points = [estimates.get(label) for label in labels]
        above = [100 * (point.high - point.value) if point else 0 for point in points]
        below = [100 * (point.value - point.low) if point else 0 for point in points]
        traces.append(
            {
                "type": "scatter",
                "connectgaps": True,
                "mode": "lines+markers",
                "name": _text(name),
                "x": _texts(labels),
                "y": [round(100 * point.value, 1) if point else None for point in points],
                "error_y": {"array": above, "arrayminus": below, "thickness": 1, "width": 3},
            }
        )
    return _figure(title, traces, axis, {"range": [-3, 103], "ticksuffix": "%"}, legend=True)


def _figure(title: str, traces: Sequence[object], axis: str, y: Mapping[str, object], legend: bool) -> Figure:
    layout = {
        "barmode": "stack",
        "showlegend": legend,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": {"title": {"text": axis}, "type": "category", "automargin": True, "showgrid": False},
        "yaxis": {**y, "automargin": True, "gridcolor": "rgba(128,128,128,0.2)", "zeroline": False},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return {"title": title, "data": traces, "layout": layout}


def _text(text: str) -> str:
    """Plotly reads tags and links in a label."""
    return html.escape(text, quote=False)


def _texts(texts: Sequence[str]) -> list[str]:
    return [_text(text) for text in texts]
