"""The files of a directory, an archive, a pattern or a list, and the sample that each one names."""

import glob
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from microsql.data.ids import get_base_name
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.limits import check_bytes
from microsql.formats.readers.excel import is_workbook
from microsql.formats.text.files import (
    name_errors,
    read_first_bytes,
    strip_compression,
    wrap_reader_errors,
)

PATH_PART = re.compile(r"[^/\\:]*[^/\\:.][^/\\:]*")  # Never a root, a drive or two dots.
WILDCARD = re.compile(r"[*?[]")


def get_source_paths(source: Any) -> list[Path]:
    """The paths of a source that is one or several, and else none."""
    items = source if isinstance(source, list | tuple) else [source]
    is_paths = all(isinstance(item, str | PathLike) for item in items)
    return [Path(item).expanduser() for item in items] if is_paths else []


def get_source_name(source: Any) -> str | None:
    """A file's or directory's name. For several files, that of their common directory."""
    if not (paths := [Path(os.path.abspath(path)) for path in get_source_paths(source)]):  # noqa: PTH100
        return None
    common = Path(os.path.commonpath(paths))
    return next(p.name for p in (common, *common.parents) if p.exists() or not _is_pattern(p))


def is_multi_file(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or paths[0].is_dir() or _is_pattern(paths[0]) or _is_archive(paths[0])


@contextmanager
def list_files(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """In the order of their names. An archive's files are temporary copies."""
    with tempfile.TemporaryDirectory(prefix="microsql-", ignore_cleanup_errors=True) as temporary:
        files: list[Path] = []
        for number, path in enumerate(_expand_paths(paths)):
            if _is_archive(path):
                with name_errors(path):
                    files += _walk_directory(_extract_archive(path, Path(temporary, str(number))))
            else:
                files += _walk_directory(path) if path.is_dir() else [path]
        if not files:
            raise DataError(f"There is no file in {paths[0]}.")
        yield sorted({file.absolute() for file in files})


def get_relative_names(files: Sequence[Path]) -> list[str]:
    """Each file's path from the directory that holds them all."""
    top = os.path.commonpath([file.parent for file in files])
    return [file.relative_to(top).as_posix() for file in files]


def derive_sample_ids(paths: Sequence[str]) -> list[str]:
    """The part of the paths that differs: of the file's name, else of a directory's."""
    split = [strip_compression(Path(path)).parts for path in paths]
    file_names = [parts[-1] for parts in split]
    if len(paths) == 1:
        return [get_base_name(file_names[0]) or file_names[0]]
    if len(set(file_names)) == len(paths):
        return _strip_common_affixes(file_names)
    for depth in range(2, min(map(len, split)) + 1):
        if len(set(directories := [parts[-depth] for parts in split])) == len(paths):
            return directories
    return _strip_common_affixes(["/".join(parts) for parts in split], prefix=False)


def _strip_common_affixes(texts: list[str], prefix: bool = True) -> list[str]:
    """Without the words that all end in. Those that all begin with go too, if ids remain."""
    ending = names.find_common_suffix(texts)
    cut = re.search(r"[._ /-].*|ReadsPerGene.*", ending)
    cores = [get_base_name(t) if not cut and "/" not in t else t for t in texts]
    cores = [core.removesuffix(cut[0]) if cut else core for core in cores]
    start = re.match(r".*[._ -]", names.find_common_prefix(cores))
    short = [core[start.end() :] for core in cores] if start and prefix else cores
    best = short if all(re.match(r"[A-Za-z].*\d", name) for name in short) else cores
    return best if all(best) and len(set(best)) == len(best) else texts


def _is_pattern(path: Path) -> bool:
    return bool(WILDCARD.search(str(path))) and not path.exists()


def _expand_paths(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not _is_pattern(path):
            with name_errors(path):
                path.stat()
            yield path
        elif found := glob.glob(str(path), recursive=True):  # noqa: PTH207
            yield from map(Path, found)
        else:
            raise DataError(f"No file matches {path}.")


def _walk_directory(directory: Path) -> list[Path]:
    """Pipelines often publish their results as links to directories, so those are followed."""
    found = map(Path, glob.glob(f"{glob.escape(str(directory))}/**", recursive=True))  # noqa: PTH207
    return [path for path in found if path.is_file() and "__MACOSX" not in path.parts]


def _is_archive(path: Path) -> bool:
    try:
        if path.is_file() and read_first_bytes(path).startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                return not is_workbook(archive)
        return path.is_file() and tarfile.is_tarfile(path)
    except Exception:
        return False


def _extract_archive(path: Path, directory: Path) -> Path:
    size, total = path.stat().st_size, 0
    with wrap_reader_errors("archive"):
        if read_first_bytes(path).startswith(b"PK"):
            with zipfile.ZipFile(path) as zipped:
                check_bytes(sum(member.file_size for member in zipped.infolist()), size)
                zipped.extractall(directory)
            return directory
        with tarfile.open(path) as archive:
            for member in archive:
                check_bytes(total := total + tarfile.BLOCKSIZE + member.size, size)
                if member.isfile() and (content := archive.extractfile(member)):
                    target = directory.joinpath(*PATH_PART.findall(member.name))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
    return directory
