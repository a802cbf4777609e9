"""Gating on the proofs."""

from collections import Counter
from pathlib import Path

from compliance.gate.checks import GateCheck, GateResult, Status
from safecore import InputError
from specs import REQUIREMENTS, Proof, load_proof, source_digest


def current_proof(path: Path) -> Proof:
    """Saved results, which must be about the source that is installed."""
    proof = load_proof(path)
    require_current(proof, f"{path}: ")
    return proof


def require_current(proof: Proof, place: str = "") -> None:
    if not proof.is_current:
        raise InputError(
            f"{place}the results are for source {proof.source_digest[:12]}, but the installed source is "
            f"{source_digest()[:12]}; run `safecore prove -o FILE` again"
        )


def gate_proof(proof: Proof) -> GateResult:
    """One check for each requirement. One that was not run in full fails the gate."""
    checks = []
    for requirement in REQUIREMENTS:
        results, verdict = proof.of(requirement.id), proof.verdict(requirement.id)
        status: Status = "pass" if verdict == "pass" else "fail"
        levels = Counter(result.level for result in results if result.result == "pass")
        passed = ", ".join(f"{count} {level}" for level, count in levels.items()) or "none"
        details = [
            line
            for result in results
            if result.result != "pass"
            for text in (f"{result.check}: {result.result}: {result.detail}", result.counterexample or "")
            for line in text.splitlines()
        ]
        data = {"verdict": verdict, "checks": {result.check: result.result for result in results}}
        summary = f"{requirement.text} Checks passed: {passed}."
        if verdict == "not run":
            summary = f"Not run in full. {summary}"
        checks.append(GateCheck("proofs", requirement.id, status, summary, details, data))
    return GateResult(f"the core, source {proof.source_digest[:12]}", tuple(checks))
