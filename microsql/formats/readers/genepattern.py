"""GCT 1.2 and 1.3, RES and CLS: the formats of GenePattern, GSEA and the Connectivity Map."""

import re
from collections.abc import Iterator
from itertools import islice

from microsql.errors import AmbiguousError, DataError
from microsql.formats.limits import check_shape, require_declared
from microsql.formats.matrix import Hints, Matrix, Sheet, build_named_columns
from microsql.formats.text.grid import Cells, read_grid
from microsql.formats.text.lines import TextFile
from microsql.formats.text.records import Line, parse_records, split_cells, split_filled_cells

GCT_MISSING = ("-666", "-666.0")


def is_gct(file: TextFile) -> bool:
    return bool(re.fullmatch(r'"?#1\.[23]"?[\s,;]*', file.head[0]))


def is_res(file: TextFile) -> bool:
    return bool(re.match(r"description\s*\taccession\s*\t[^\t]+\t *(\t|$)", file.head[0], re.I))


def is_cls(file: TextFile) -> bool:
    first, second = (*file.head, "")[:2]
    has_sizes = re.fullmatch(r"\s*\d+\s+\d+\s+1\s*", first) and len(file.head) > 1
    is_named = second.startswith("#") or file.path.suffix.lower() == ".cls"
    return bool(has_sizes and is_named) or first.strip().lower() in ("#numeric", "#continuous")


def read_gct(file: TextFile, hints: Hints) -> Matrix:
    is_extended = "1.3" in file.head[0]
    delimiter = "\t" if "\t" in "".join(file.head[2:3]) else file.delimiter
    rows = parse_records(file.iter_lines(), delimiter)
    _, sizes, header_line = _take_records(rows, 3)
    counts = re.split(r"[\s,;]+", sizes.strip())
    if len(counts) != (4 if is_extended else 2) or not all(map(_is_count, counts)):
        raise DataError("The second line of a GCT file must give its numbers of rows and columns.")
    n_features, n_samples, n_annotations, n_metadata_rows = [*map(int, counts), 1, 0][:4]
    check_shape(n_features, n_samples)
    header, first = split_filled_cells(header_line), 1 + n_annotations
    require_declared("samples", n_samples, len(header) - first)
    metadata_rows = [split_cells(record) for record in _take_records(rows, n_metadata_rows)]
    if any(len(row) < len(header) for row in metadata_rows):
        raise DataError("A row of sample metadata is shorter than the header.")
    grid = read_grid(header, rows, file.max_lines, hints.decimal, id_columns=first)
    require_declared("features", n_features, len(grid.numbers))
    return Matrix(
        "GCT 1.3" if is_extended else "GCT 1.2",
        grid.values(range(n_features), range(first, len(header)), transpose=True),
        samples=header[first:],
        features=grid.column(0),
        sheet=Sheet(
            build_named_columns(
                (r[0], _mask_missing([*r[first : len(header)]])) for r in metadata_rows
            )
        ),
        feature_annotations=build_named_columns(
            (header[column], _mask_missing(grid.column(column))) for column in range(1, first)
        ),
    )


def read_res(file: TextFile, hints: Hints) -> Matrix:
    """Each sample has a column of values and one of present, marginal or absent calls."""
    rows = parse_records(file.iter_lines(), "\t")
    header_line, second = _take_records(rows, 2)
    samples = split_filled_cells(header_line)[2::2]
    has_descriptions = not _is_count(second.strip())
    count = (_take_records(rows, 1)[0] if has_descriptions else second).strip()
    if not _is_count(count):
        raise DataError("The third line of a RES file must give its number of rows.")
    check_shape(int(count), len(samples))
    header = ["Description", "Accession"]
    header += [name for sample in samples for name in (sample, f"call {sample}")]
    grid = read_grid(header, rows, file.max_lines, hints.decimal)
    require_declared("features", int(count), len(grid.numbers))
    descriptions: Cells = [cell for cell in split_cells(second) if cell]
    return Matrix(
        "RES",
        grid.values(range(int(count)), range(2, len(header), 2), transpose=True),
        samples=samples,
        features=grid.column(1),
        sheet=Sheet(
            {"description": descriptions} if len(descriptions) == len(samples) > 1 else {},
            descriptive={"description"},
        ),
        feature_annotations=build_named_columns(
            (header[column], grid.column(column)) for column in (0, *range(3, len(header), 2))
        ),
    )


def read_cls(file: TextFile, program: str | None) -> Sheet:
    first, *rest = (line.strip() for _, line in file.iter_lines())
    if first.startswith("#"):
        raise DataError("This CLS file holds continuous profiles (#numeric), not classes.")
    n_samples, n_classes, _ = map(int, first.split())
    classes = rest.pop(0).removeprefix("#").split() if rest[0].startswith("#") else []
    labels = " ".join(rest).split()
    require_declared("labels", n_samples, len(labels))
    require_declared("classes", n_classes, len(classes or set(labels)))
    column: Cells = [*(_resolve_class_names(labels, classes, program) if classes else labels)]
    return Sheet({"class": column}, label="class", by_position=True)


def _resolve_class_names(labels: list[str], classes: list[str], program: str | None) -> list[str]:
    """GenePattern's codes index the line of names. GSEA's follow it in order of appearance."""
    seen = list(dict.fromkeys(labels))
    by_name = {name.casefold(): name for name in classes}
    if all(label.casefold() in by_name for label in seen):
        return [by_name[label.casefold()] for label in labels]
    for start in (0, 1):
        by_code = {str(code): name for code, name in enumerate(classes, start)}
        if by_code.keys() >= set(seen):
            if program == "gsea":
                by_code = dict(zip(seen, classes, strict=False))
            elif not program and seen != list(by_code)[: len(seen)]:
                raise _make_ambiguous_code_error(seen, by_code, classes)
            return [by_code[label] for label in labels]
    if len(seen) != len(classes) or any(s.isdigit() or s.casefold() in by_name for s in seen):
        raise DataError(f"The labels {' '.join(seen[:20])} do not fit the classes {classes}.")
    return [classes[seen.index(label)] for label in labels]


def _make_ambiguous_code_error(
    seen: list[str], by_code: dict[str, str], classes: list[str]
) -> AmbiguousError:
    code, name = next(p for p in zip(seen, classes, strict=False) if by_code[p[0]] != p[1])
    return AmbiguousError(
        f"The code {code} of this CLS file means {by_code[code]!r} to GenePattern, but {name!r} to "
        "GSEA. Say which it was written for, with --cls-from genepattern or --cls-from gsea.",
        "cls_from",
        ["genepattern", "gsea"],
    )


def _take_records(rows: Iterator[Line], n: int) -> list[str]:
    taken = [record for _, record in islice(rows, n)]
    if len(taken) < n:
        raise DataError("The file ends inside its header, so it is cut off.")
    return taken


def _is_count(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,18}", text))


def _mask_missing(column: Cells) -> Cells:
    return [None if cell in GCT_MISSING else cell for cell in column]
