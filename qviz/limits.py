"""The sizes past which qviz refuses work before it starts. docs/own-data.md lists them."""

UPLOAD_BYTES = 500 * 2**20
UPLOAD_FILES = 300
SAVED_STATE_MIB = 64
UPLOAD_VALUES = 1_000_000_000
"""Pixels × bands of an uploaded scene. A scene opened by path is read by window and has no limit."""
TABLE_ROWS = 1_000_000
TABLE_COLUMNS = 20_000
TABLE_CELLS = 50_000_000
QUBO_VARIABLES = 5_000
READS = 10_000
READ_BITS = 1_000_000_000
"""Reads × variables of one call to a dimod sampler of ours. A read counts as at least 100."""
SWEEPS = 10_000_000
"""Sweeps of one read, on any sampler."""
SEEDS = 1_000
"""Seeds of one comparison of searches."""
SWEEP_CELLS = 2_500
CLASSES = 50


def check(count: float, limit: int, what: str, advice: str = "") -> None:
    """Refuse `count` of `what` if that is more than `limit`."""
    if count > limit:
        raise ValueError(refusal(count, limit, what, advice))


def refusal(count: float, limit: int, what: str, advice: str = "", whose: str = "") -> str:
    """Return the one wording of "too large". `whose` names what has the limit, if that is not qviz."""
    owner = f" for {whose}" if whose else ""
    return f"{count:,.0f} {what} are more than the limit of {limit:,}{owner}. {advice}".strip()
