"""Equality at the printed precision."""

SLACK = 1e-9  # for floating-point error, far below any printed digit


def half_unit(printed: str) -> float:
    """How far a value may lie from a printed number and still round to it."""
    return 0.5 * 10.0 ** -len(printed.partition(".")[2])


def rounds_to(value: float, printed: str) -> bool:
    """A value exactly halfway counts for both neighbours, as tools round ties either way."""
    return abs(value - float(printed)) <= half_unit(printed) + SLACK
