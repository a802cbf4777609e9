"""The errors that safecore raises on purpose."""


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cause."""


class GateError(RuntimeError):
    """A check refused an answer. It leaves `step` only if the plain stand-in was refused too."""


def require_type(value: object, kind: type, advice: str) -> None:
    """For the slips that a caller without a type checker is likeliest to make."""
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}: {advice}")
