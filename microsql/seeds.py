"""Seeds that depend on what is computed, never on when or where."""

import hashlib
from numbers import Integral

from microsql.errors import SettingError

MAX_SEED = 2**63 - 1


def validate_seed(seed: object) -> int:
    """`seed` as an int. Raises `SettingError` unless it is an integer from 0 to MAX_SEED."""
    if not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise SettingError(f"The seed must be a whole number from 0 to {MAX_SEED}, not {seed}.")
    return int(seed)


def derive_seed(seed: int, *identity: str | int | float) -> int:
    """A non-negative 63-bit seed for the piece of work that `identity` names."""
    text = "\x1f".join(map(str, (seed, *identity)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1
