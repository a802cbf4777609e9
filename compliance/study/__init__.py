"""The report of a design study, for a fire engineer to sign and an authority to approve."""

from compliance.study.composing import compose, verdict
from compliance.study.conducting import DesignStudy, conduct

__all__ = ["DesignStudy", "compose", "conduct", "verdict"]
