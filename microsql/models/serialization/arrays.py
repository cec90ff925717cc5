"""A model's named parts as the flat arrays in which it is stored."""

import hashlib
import json

import numpy as np

from microsql.methods.core.fit import Arrays, Fit

CHOSEN_PREFIX = "chosen_"
NOT_CONVERGED = "not_converged"
"""Among the chosen settings of a stored part whose solver reached its iteration limit."""


def flatten_fit(fit: Fit, *, with_chosen: bool = True) -> Arrays:
    """All that scoring needs. A key is the path to a part, and then the name of an array."""
    flat: Arrays = {}
    for path, own in fit.walk():
        chosen = own.chosen if with_chosen else {}
        if with_chosen and not own.is_converged:
            chosen = chosen | {NOT_CONVERGED: np.array(True)}
        named = own.arrays | {CHOSEN_PREFIX + name: value for name, value in chosen.items()}
        flat |= {"/".join((*path, name)): array for name, array in named.items()}
    return flat


def unflatten_fit(flat: Arrays) -> Fit:
    root = Fit()
    for key, array in flat.items():
        *path, name = key.split("/")
        fit = root
        for part in path:
            fit = fit.parts.setdefault(part, Fit())
        (fit.chosen if name.startswith(CHOSEN_PREFIX) else fit.arrays)[
            name.removeprefix(CHOSEN_PREFIX)
        ] = array
    return root


def pack_array(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
    """An array's type, shape and little-endian bytes."""
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return array.dtype.name, array.shape, little.tobytes()


def unpack_array(dtype: str, shape: tuple[int, ...], data: bytes) -> np.ndarray:
    """A writable array from what `pack_array` gave."""
    native = np.dtype(dtype)
    if native.kind not in "biuf":
        raise ValueError(f"Invalid dtype {dtype!r}; expected a boolean, integer or float type.")
    return np.frombuffer(data, native.newbyteorder("<")).astype(native).reshape(shape)


def compute_digest(header: bytes, flat: Arrays) -> str:
    sha = hashlib.sha256(header)
    for key in sorted(flat):
        dtype, shape, data = pack_array(flat[key])
        sha.update(json.dumps([key, dtype, shape]).encode() + data)
    return sha.hexdigest()
