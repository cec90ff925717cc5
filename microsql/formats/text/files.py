"""Getting at a file's bytes, and naming the file when that or a reader fails."""

import bz2
import gzip
import importlib
import lzma
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

from polars.exceptions import PanicException

from microsql.errors import DataError, MicrosqlError
from microsql.formats.limits import check_bytes

CHUNK_BYTES = 1 << 20
DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")


def strip_compression(path: Path) -> Path:
    """The path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def read_first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def open_decompressed(path: Path) -> BinaryIO:
    """The file's bytes, unpacked as they are read."""
    opener: Callable[..., BinaryIO] = _find_decompressor(path) or open
    return opener(path, "rb")


def _find_decompressor(path: Path) -> Callable[..., Any] | None:
    start = read_first_bytes(path)
    return next((DECOMPRESSORS[magic] for magic in DECOMPRESSORS if start.startswith(magic)), None)


@contextmanager
def name_errors(path: Path) -> Iterator[None]:
    """Errors inside get the file's name."""
    try:
        yield
    except DataError as error:
        raise prefix_error(f"{path.name}:", error) from error.__cause__
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        problem = f"The compressed file is cut off or damaged ({error})."
        raise DataError(f"{path.name}: {problem}") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or error}.") from error


@contextmanager
def decompress_to_file(path: Path) -> Iterator[Path]:
    """The file itself, or an uncompressed temporary copy. Errors inside get the file's name."""
    path = path.expanduser()
    with name_errors(path):
        if path.exists() and not path.is_file():
            raise DataError("It is not a file.")
        size = path.stat().st_size
        check_bytes(size, size)
        if not _find_decompressor(path):
            yield path
            return
        with tempfile.TemporaryDirectory(
            prefix="microsql-", ignore_cleanup_errors=True
        ) as directory:
            copy = Path(directory) / strip_compression(path).name
            with open_decompressed(path) as packed, copy.open("wb") as plain:
                while chunk := packed.read(CHUNK_BYTES):
                    plain.write(chunk)
                    check_bytes(plain.tell(), size)
            yield copy


def prefix_error(words: str, error: DataError) -> DataError:
    """The same error, with these words before its message."""
    error.args = (f"{words} {error}".lstrip(),)
    return error


@contextmanager
def wrap_reader_errors(format: str) -> Iterator[None]:
    """Other projects' readers raise all kinds of exception on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (MicrosqlError, MemoryError):
        raise
    except (Exception, PanicException) as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise DataError(f"It is not a readable {format} file ({cause}).") from error


def import_optional_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise DataError(f"Reading it needs {name}: pip install 'microsql[h5ad]'") from None
