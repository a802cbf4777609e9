"""Numbered requirements on the core, and the proofs and checks that establish each."""

from specs.junit import Case, junit_xml
from specs.requirements import ASSUMPTIONS, REQUIREMENTS, Level, ProofCheck, Requirement
from specs.results import (
    CheckResult,
    Coverage,
    Mutant,
    PlantedBug,
    Proof,
    Result,
    load_proof,
)
from specs.runner import prove
from specs.source import source_digest
from specs.trusted import MOST_LINES, Trusted, trusted_code, trusted_lines

__all__ = [
    "ASSUMPTIONS",
    "MOST_LINES",
    "REQUIREMENTS",
    "Case",
    "CheckResult",
    "Coverage",
    "Level",
    "Mutant",
    "PlantedBug",
    "Proof",
    "ProofCheck",
    "Requirement",
    "Result",
    "Trusted",
    "junit_xml",
    "load_proof",
    "prove",
    "source_digest",
    "trusted_code",
    "trusted_lines",
]
