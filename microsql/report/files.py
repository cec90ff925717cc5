"""Writing a report, and its figures with their numbers. Only a report's own files are replaced."""

import hashlib
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from uuid import uuid4

from microsql.display.spreadsheet import format_csv
from microsql.errors import SettingError, make_unknown_name_error
from microsql.report.document import PACKAGES, Document, read_run_document
from microsql.report.page import render_page
from microsql.report.sample_ids import replace_ids_with_numbers
from microsql.report.source import find_run
from microsql.report.worker import Worker
from microsql.warehouse.file import WarehouseFile

FORMATS = ("svg", "pdf", "png")
PAGE_DPI, PRINT_DPI = 200, 300
# Each page has both. A user's own may well have one, in a pasted methods section.
PAGE_SIGNATURES = (b"content=\"default-src 'none'; img-src data:;", b" in microsql ")
FIGURE_SIGNATURE = "A microsql figure of the numbers with SHA-256 "

log = logging.getLogger(__name__)

Location = str | PathLike[str]


def write_report(
    file: WarehouseFile,
    run_id: int | None,
    out: Location | None,
    figures: Location | None,
    format: str,
    example: Mapping[str, object] | None,
    *,
    sample_ids: bool,
) -> Path:
    """Write the page, and any figure files. The parameters are those of `Warehouse.report`."""
    if format not in FORMATS:
        raise make_unknown_name_error("figure format", format, FORMATS)
    run = find_run(file, run_id)
    default = file.path.with_name(f"{file.path.stem}-run-{run['run_id']}.html")
    path = default if out is None else Path(out).expanduser()
    output_directory = None if figures is None else Path(figures).expanduser()
    with _wrap_write_errors(path):
        _check_page_path(path)
    # The other studies' few figures are drawn before a second process has started.
    modules = ["microsql.report.drawing", f"microsql.report.{PACKAGES[run['study']]}"]
    with Worker(modules * (run["study"] not in ("predict", "ensemble"))) as worker:
        document = read_run_document(file, run, example, sample_ids=sample_ids)
        if output_directory:
            with _wrap_write_errors(output_directory):
                output_directory.mkdir(parents=True, exist_ok=True)
        svgs, contents = _draw_figures(
            document, worker, output_directory, format, sample_ids=sample_ids
        )
    for saved, content in reversed(contents.items()):
        with _wrap_write_errors(saved):
            _check_figure_path(saved, content)
    _write_atomically(contents | {path: render_page(document, svgs).encode()})
    for heading, _ in document.alerts:
        log.warning(heading)
    return path


def _draw_figures(
    document: Document,
    worker: Worker,
    output_directory: Path | None,
    format: str,
    *,
    sample_ids: bool,
) -> tuple[dict[str, bytes], dict[Path, bytes]]:
    """The page's drawings by name, and the files that any `output_directory` is to get."""
    # A mistaken run or path is refused before matplotlib is loaded.
    from microsql.report.drawing import render_chart
    from microsql.report.labels import can_print

    jobs, contents = [], {}
    for chart in document.charts:
        outputs: list[tuple[str, int, str | None]] = [("svg", PAGE_DPI, None)]
        if output_directory:
            data = document.get_chart_data(chart)
            numbers = format_csv(data if sample_ids else replace_ids_with_numbers(data)).encode()
            contents[output_directory / f"{chart.name}.csv"] = numbers
            outputs.append((format, PRINT_DPI, _build_signature(numbers)))
        jobs.append(partial(render_chart, chart, outputs, is_optimistic=document.run["optimistic"]))
    svgs = {}
    for chart, rendered in zip(document.charts, worker.run_jobs(jobs), strict=True):
        svgs[chart.name] = rendered[0]
        if output_directory:
            contents[output_directory / f"{chart.name}.{format}"] = rendered[1]
    if output_directory and format != "svg" and not can_print(b"".join(svgs.values()).decode()):
        log.warning("The fonts lack some characters, which show as boxes. SVG figures keep them.")
    return svgs, contents


def _build_signature(numbers: bytes) -> str:
    """A CSV file has no metadata, so its digest is stored in that of its figure."""
    return FIGURE_SIGNATURE + hashlib.sha256(numbers).hexdigest()


def _check_page_path(path: Path) -> None:
    if path.is_dir():
        raise SettingError(f"{path} is a directory. Name a file, such as {path / 'report.html'}.")
    if not path.parent.is_dir():
        raise SettingError(f"Cannot write {path}: there is no directory {path.parent}.")
    if path.suffix.lower()[1:] in FORMATS:
        raise SettingError(
            f"A report is an HTML page, not {path.name}. For figures as {path.suffix} files, "
            f"add --figures DIRECTORY --format {path.suffix.lower()[1:]}."
        )
    if path.is_file() and path.stat().st_size:
        is_page = path.suffix.lower() in (".html", ".htm")
        if not (is_page and all(signature in path.read_bytes() for signature in PAGE_SIGNATURES)):
            raise _make_overwrite_error(path, "another file with --out")


def _check_figure_path(path: Path, content: bytes) -> None:
    if not path.exists() or (old := path.read_bytes()) == content:
        return
    if path.suffix == ".csv":
        figures = (path.with_suffix(f".{format}") for format in FORMATS)
        signature = _build_signature(old).encode()
        is_ours = any(figure.is_file() and signature in figure.read_bytes() for figure in figures)
    else:
        is_ours = FIGURE_SIGNATURE.encode() in old
    if not is_ours:
        raise _make_overwrite_error(path, "another directory with --figures")


def _make_overwrite_error(path: Path, other: str) -> SettingError:
    return SettingError(
        f"{path} is not as `report` wrote it, so it was not overwritten. Move it, or name {other}."
    )


def _write_atomically(contents: Mapping[Path, bytes]) -> None:
    """No file takes its name until all are whole."""
    with ExitStack() as clean_up:
        temporary_paths = {}
        for path, content in contents.items():
            with _wrap_write_errors(path):
                if path.exists() and not path.is_file():
                    path.write_bytes(content)  # A pipe or a device, such as /dev/stdout.
                    continue
                temporary_path = temporary_paths[path] = path.resolve().with_name(
                    f".microsql-{uuid4().hex}.part"
                )
                with temporary_path.open("xb") as file:
                    clean_up.callback(temporary_path.unlink, missing_ok=True)
                    file.write(content)
                if path.exists():
                    shutil.copymode(path, temporary_path)
        for path, temporary_path in temporary_paths.items():
            with _wrap_write_errors(path):
                temporary_path.replace(path.resolve())


@contextmanager
def _wrap_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingError(f"Cannot write {path}: {error.strerror}.") from None
