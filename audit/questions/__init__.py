"""What investigators ask of a record, each as a function of an open run."""

from typing import TYPE_CHECKING

from audit.lazy import import_on_use

if TYPE_CHECKING:
    from audit.questions.alarm import Alarm, alarms, first_alarm, incident_alarms
    from audit.questions.exits import Closure, ExitLoad, closures, exit_loads
    from audit.questions.explanation import ClearRoute, Explanation, why
    from audit.questions.history import Moment, timeline
    from audit.questions.incident import NoRouteSpell, Outage, cut_offs, sensor_outages
    from audit.questions.movement import Exposure, exposures
    from audit.questions.panel import PanelComparison, PanelLine, compare_panel
    from audit.questions.routes import RouteAudit, Violation, route_audit
    from audit.questions.setting import Clock, Departure, Provenance, clock, parse_time, provenance
    from audit.questions.turning import ExitChange, exit_changes, incident_exit_changes
else:
    __getattr__ = import_on_use(
        __name__,
        {
            "alarm": "Alarm alarms first_alarm incident_alarms",
            "exits": "Closure ExitLoad closures exit_loads",
            "explanation": "ClearRoute Explanation why",
            "history": "Moment timeline",
            "incident": "NoRouteSpell Outage cut_offs sensor_outages",
            "movement": "Exposure exposures",
            "panel": "PanelComparison PanelLine compare_panel",
            "routes": "RouteAudit Violation route_audit",
            "setting": "Clock Departure Provenance clock parse_time provenance",
            "turning": "ExitChange exit_changes incident_exit_changes",
        },
    )

__all__ = [
    "Alarm", "ClearRoute", "Clock", "Closure", "Departure", "ExitChange", "ExitLoad", "Explanation",
    "Exposure", "Moment", "NoRouteSpell", "Outage", "PanelComparison", "PanelLine", "Provenance",
    "RouteAudit", "Violation", "alarms", "clock", "closures", "compare_panel", "cut_offs", "exit_changes",
    "exit_loads", "exposures", "first_alarm", "incident_alarms", "incident_exit_changes", "parse_time",
    "provenance", "route_audit", "sensor_outages", "timeline", "why",
]  # fmt: skip
