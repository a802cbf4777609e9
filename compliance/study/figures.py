"""The study's charts, as figures of a document."""

from compliance.document import Figure
from compliance.document.charts import chart, to_svg
from sim.risk.charts import Panel, arrange

_HEIGHT = 220


def figure_of(caption: str, *panels: Panel) -> Figure:
    with chart(_HEIGHT) as figure:
        arrange(figure, panels)
        return Figure(to_svg(figure), caption)
