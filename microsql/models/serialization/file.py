"""A model as a file: a line with the format and a SHA-256, then MessagePack.

Nothing in it is compressed or executed, so reading one takes memory in proportion to its size.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from microsql.errors import DataError
from microsql.models.description import Description
from microsql.models.model import MODEL_FORMAT, TrainedModel
from microsql.models.serialization.arrays import pack_array, unpack_array
from microsql.models.serialization.consistency import is_consistent
from microsql.models.serialization.migration import migrate_model

FIRST_LINE = re.compile(rb"microsql model (\d{1,9}) (\S*)\s*")
MAX_BYTE_COUNT = 1_000_000_000


@dataclass(frozen=True)
class _Content:
    name: str
    description: Description
    arrays: dict[str, tuple[str, tuple[int, ...], bytes]]


def write_model(path: Path, name: str, model: TrainedModel) -> None:
    """The file appears whole or not at all."""
    arrays = {key: pack_array(model.arrays[key]) for key in sorted(model.arrays)}
    body = msgspec.msgpack.encode(_Content(name, model.description, arrays))
    _require_size(len(body), f"The model {name!r}")
    line = f"microsql model {MODEL_FORMAT} {hashlib.sha256(body).hexdigest()}\n"
    try:
        with TemporaryDirectory(dir=path.parent) as directory:
            draft = Path(directory, "model")
            draft.write_bytes(line.encode() + body)
            draft.replace(path)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None


def read_model(path: Path) -> tuple[str, TrainedModel]:
    """The name that the model was exported under, and the model."""
    damaged = DataError(
        f"{path} is damaged or cut short, or was edited. Export or copy the model again."
    )
    model_format, checksum, body = _read_sections(path)
    # The kernels do not check bounds, so nothing is decoded before this.
    if hashlib.sha256(body).hexdigest().encode() != checksum:
        raise damaged
    try:
        content = msgspec.msgpack.decode(body, type=_Content)
        arrays = {key: unpack_array(*array) for key, array in content.arrays.items()}
        model = migrate_model(TrainedModel(content.description, arrays), model_format)
        is_valid = is_consistent(model)
    except (msgspec.DecodeError, ValueError, TypeError, LookupError):
        is_valid = False
    if not is_valid:
        raise damaged
    model.require_same_answers()
    return content.name, model


def _read_sections(path: Path) -> tuple[int, bytes, bytes]:
    try:
        with path.open("rb") as file:
            line = FIRST_LINE.fullmatch(file.readline(200))
            if not line:
                raise DataError(f"{path} is not a model that `export-model` wrote.")
            if int(line[1]) > MODEL_FORMAT:
                raise DataError(
                    f"{path} has model format {int(line[1])}, and this release reads up to "
                    f"{MODEL_FORMAT}. Upgrade microsql."
                )
            _require_size(path.stat().st_size - file.tell(), str(path))
            return int(line[1]), line[2], file.read(MAX_BYTE_COUNT)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None


def _require_size(size: int, subject: str) -> None:
    if size > MAX_BYTE_COUNT:
        raise DataError(
            f"{subject} is over the limit of {MAX_BYTE_COUNT:,} bytes for a model file."
        )
