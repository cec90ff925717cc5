"""What `--genes-in` names, and which of a data set's genes those are."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from microsql.data.dataset import Dataset
from microsql.data.duplicate_ids import collapse_copies, index_by_id
from microsql.errors import DataError
from microsql.formats import read_dataset
from microsql.formats.readers.gene_lists import is_gene_list_file, read_gene_list_file
from microsql.genes.controls import require_overlap
from microsql.genes.identifiers import Genes
from microsql.genes.lists import find_all_genes
from microsql.genes.matching import explain_mismatch, match_genes
from microsql.jobs.cohorts import GENES_IN, find_shared_genes
from microsql.messages import render_finding
from microsql.warehouse.datasets import list_dataset_names, load_dataset
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.models import load_model
from microsql.words import format_examples

MODEL_PREFIX = "model:"
GeneSource = Dataset | list[str]

log = logging.getLogger(__name__)


def matches_by_symbol(dataset: Dataset, target: Dataset) -> bool:
    """Whether the two share more genes when their probes are grouped by symbol."""
    if dataset.genes.gene_column or target.genes.gene_column:
        with suppress(DataError):
            return find_shared_genes({"own": dataset}, target.genes).uses_annotations
    return False


def load_gene_source(file: WarehouseFile, source: Any, dataset: Dataset) -> GeneSource:
    """One value of --genes-in: a stored data set, `model:NAME`, a file, a frame or some ids."""
    if isinstance(source, str | Path):
        text = str(source)
        with file.open_for_reading() as connection:
            stored, is_file = list_dataset_names(connection), Path(source).is_file()
            if text in stored or (not is_file and text.partition(":")[0] in stored):
                return load_dataset(connection, text)
            if not is_file and text.startswith(MODEL_PREFIX):
                source = load_model(connection, text.removeprefix(MODEL_PREFIX)).list_candidates()
    return _read_gene_source(source, dataset)


def _read_gene_source(source: Any, dataset: Dataset) -> GeneSource:
    """A table without its empty genes, or else the listed genes as ids of `dataset`.

    Listed genes that `dataset` lacks are kept, so that an accidental overlap shows.
    """
    if isinstance(source, str | Path):
        is_list = is_gene_list_file(Path(source), dataset.genes)
    else:
        is_list = isinstance(source, list | tuple | set) or len(getattr(source, "shape", ())) == 1
    if not is_list:
        table = read_dataset(source, known_features=dataset.features)
        return table.keep_genes(np.flatnonzero(~np.isnan(table.values).all(axis=0)).tolist())
    found = find_all_genes(dataset.genes, read_gene_list_file(source).parse_lists(dataset.genes))
    if found.columns and not found.match.is_exact:
        log.info(render_finding(found.match.summarize(GENES_IN, found.ids)))
    return [dataset.features[j] for j in found.columns] + found.absent


def find_shared_columns(dataset: Dataset, target: GeneSource) -> list[int]:
    """The features of `dataset`, besides controls, that are in `target` from `load_gene_source`."""
    own = index_by_id(dataset.features)
    if isinstance(target, Dataset):
        given = collapse_copies(target.genes)
        match = match_genes(collapse_copies(dataset.genes), given)
        shared = [name for name, is_found in zip(own, match.is_found, strict=True) if is_found]
        if shared and not match.is_exact:
            log.info(render_finding(match.summarize("the data set", list(own))))
    else:
        given = collapse_copies(Genes.from_ids(sorted(set(target))))
        shared = sorted(own.keys() & set(given.features))
    advice = explain_mismatch(dataset.genes, given) or " Give both the same kind of id."
    if not shared:
        raise DataError(
            f"None of the data set's genes ({format_examples(dataset.features, 3)}) is among those "
            f"given ({format_examples(given.features, 3)}).{advice}"
        )
    require_overlap(shared, len(own), len(given), "The data set and --genes-in", advice)
    return sorted(j for name in shared for j in own[name] if not dataset.genes.controls[j])
