"""Protein tables of MaxQuant and FragPipe: several families of columns, each with every sample."""

import re
from collections import defaultdict

import numpy as np

from microsql.data.column_roles import NamePattern
from microsql.formats import names
from microsql.formats.layout.measures import choose_measure
from microsql.formats.layout.table_layout import EDGE, TableLayout
from microsql.formats.matrix import Matrix

PROTEIN_ID = NamePattern(r"(majority)?protein(group)?(ids?|s)?")
EXCLUSION_FLAG = NamePattern(r"reverse|decoy|(potential)?contaminant|onlyidentifiedbysite")
_MEASURE = r"(?P<measure>(max)?lfq.intensity|reporter.intensity(.corrected)?|intensity|ibaq)"
INTENSITY_COLUMNS = (
    re.compile(rf"(?i){_MEASURE}[ ._](?!peptides$|count|corrected)(?P<sample>.+)"),
    re.compile(rf"(?i)(?P<sample>.+?)[ ._](?<!total.)(?<!unique.){_MEASURE}"),
)


def read_protein_groups(table: TableLayout, format: str) -> Matrix | None:
    """None unless there are protein ids, and columns such as `LFQ intensity S1`."""
    ids = next((n for n in table.worded[:EDGE] if table.header[n] in PROTEIN_ID), None)
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for column in table.numeric if ids is not None else ():
        matches = (pattern.fullmatch(table.header[column]) for pattern in INTENSITY_COLUMNS)
        if match := next(filter(None, matches), None):
            families[match["measure"]][match["sample"]] = column
    sample_count = max(map(len, families.values()), default=0)
    if ids is None or sample_count < (2 if set(map(str.lower, families)) == {"intensity"} else 1):
        return None
    grid = table.grid
    usable = {name: at for name, at in families.items() if len(at) > sample_count / 2}
    levels = {name: grid.numbers[:, list(at.values())].T for name, at in usable.items()}
    samples = usable[measure := choose_measure(levels, table.hints, grid.notes)]
    flags = [grid.series(n) == "+" for n in table.worded if table.header[n] in EXCLUSION_FLAG]
    flags.append(grid.series(ids).str.contains(rf"^(REV|CON)__|{names.SUMMARY}"))
    is_flagged = np.any([flag.fill_null(False) for flag in flags], axis=0)
    if is_flagged.any():
        grid.notes.append(f"Set aside {is_flagged.sum():,} decoy, contaminant or summary row(s).")
    rows = np.flatnonzero(~is_flagged).tolist()
    per_sample = re.compile("|".join(rf"(^|\W){re.escape(name)}(\W|$)" for name in samples))
    others = [n for n, name in enumerate(table.header) if n != ids and not per_sample.search(name)]
    return Matrix(
        f"{format}, a line for each protein group",
        grid.values(rows, list(samples.values()), transpose=True),
        list(samples),
        table.column(ids, rows),
        feature_annotations=table.columns(others, rows),
        notes=grid.notes,
        id_headings=[table.header[ids]],
        measure=measure,
    )
