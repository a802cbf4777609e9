"""What investigators ask of a record, each as a function of an open run."""

from audit.questions.alarms import Alarm, alarms, first_alarm, incident_alarms
from audit.questions.exits import Closure, ExitLoad, closures, exit_loads
from audit.questions.explanation import ClearRoute, Explanation, why
from audit.questions.history import Moment, timeline
from audit.questions.incident import NoRouteSpell, Outage, cut_offs, sensor_outages
from audit.questions.movement import Exposure, exposures
from audit.questions.panel import PanelComparison, PanelLine, compare_panel
from audit.questions.routes import RouteAudit, Violation, route_audit
from audit.questions.setting import Clock, Departure, Provenance, clock, parse_time, provenance
from audit.questions.turning import ExitChange, exit_changes

__all__ = [
    "Alarm", "ClearRoute", "Clock", "Closure", "Departure", "ExitChange", "ExitLoad", "Explanation",
    "Exposure", "Moment", "NoRouteSpell", "Outage", "PanelComparison", "PanelLine", "Provenance",
    "RouteAudit", "Violation", "alarms", "clock", "closures", "compare_panel", "cut_offs", "exit_changes",
    "exit_loads", "exposures", "first_alarm", "incident_alarms", "parse_time", "provenance", "route_audit",
    "sensor_outages", "timeline", "why",
]  # fmt: skip
