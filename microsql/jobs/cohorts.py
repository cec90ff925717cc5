"""Several data sets as one: to train a portable model on, or to store."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from microsql.checks.duplicates import find_components
from microsql.checks.patient_groups import find_shared_patients
from microsql.data.cohorts import (
    align_class_names,
    require_known_classes,
    require_shared_classes,
    stack_datasets,
)
from microsql.data.dataset import Dataset
from microsql.data.platforms import Platforms, SharedGenes
from microsql.data.samples import Samples
from microsql.data.scale import infer_scale
from microsql.errors import SettingError
from microsql.findings import Finding
from microsql.formats.read import Reading
from microsql.genes.identifiers import Genes
from microsql.genes.matching import ProbeReduction
from microsql.jobs.ingest import save, validate_name
from microsql.jobs.receipt import Receipt
from microsql.messages import render_finding
from microsql.methods.core.subsets import Subset
from microsql.methods.preparation.prepare import Prepare
from microsql.warehouse.datasets import load_dataset
from microsql.warehouse.file import WarehouseFile

GENES_IN = "--genes-in"


def find_shared_genes(cohorts: Mapping[str, Dataset], target: Genes | None = None) -> SharedGenes:
    """Of the cohorts, and of the `target` data that a model is meant for, if given."""
    genes = {name: dataset.genes for name, dataset in cohorts.items()}
    genes |= {} if target is None else {GENES_IN: target}
    return Platforms(genes).find_shared_genes(list(genes))


def pool_cohorts(
    cohorts: Mapping[str, Dataset],
    genes: SharedGenes,
    same_class: Sequence[str],
    reduction: ProbeReduction = "mean",
) -> Dataset:
    """Labelled cohorts as `validate` trains on them. Each keeps its own scale."""
    for name, dataset in cohorts.items():
        if dataset.outcome.kind == "class":
            dataset.require_classes(name, smallest=2)
    cohorts = align_class_names(cohorts, same_class)
    require_shared_classes(cohorts, as_setting=False)
    values, (pooled, *others) = genes.gather_values(cohorts, reduction), cohorts.values()
    if others:
        pooled = stack_datasets(cohorts, values, genes.names)
    return replace(
        pooled, values=values, features=genes.names, feature_annotations=genes.annotations
    )


def merge(
    file: WarehouseFile, specs: Sequence[str], name: str, same_class: Sequence[str], overwrite: bool
) -> Receipt:
    name = validate_name(name)
    if len(set(specs)) < 2:
        raise SettingError("Name two or more data sets to merge.")
    with file.open_for_reading() as connection:
        cohorts = {spec: load_dataset(connection, spec) for spec in specs}
    require_known_classes(cohorts, same_class)
    cohorts = align_class_names(cohorts, same_class)
    if with_classes := {spec: dataset for spec, dataset in cohorts.items() if dataset.classes}:
        require_shared_classes(with_classes, as_setting=False)
    genes = find_shared_genes(cohorts)
    parts, findings = (
        [genes.gather_values({spec: dataset}) for spec, dataset in cohorts.items()],
        [],
    )
    if len({(infer_scale(cohort.values), cohort.assay) for cohort in cohorts.values()}) > 1:
        parts = list(map(_take_logarithms, cohorts.values(), parts))
        findings.append(Finding("merged_scales"))
    dataset = stack_datasets(cohorts, np.concatenate(parts), genes.names)
    if pairs := _find_duplicate_pairs(list(cohorts.values()), parts):
        dataset = _group_duplicates(dataset, pairs)
        findings.append(Finding("merged_duplicates", {"pair_count": len(pairs)}))
    if not dataset.follow_up and any(cohort.follow_up for cohort in cohorts.values()):
        plain = [spec for spec, cohort in with_classes.items() if not cohort.follow_up]
        findings.append(Finding("merged_without_follow_up", {"datasets": plain}))
    # A data set that was itself merged keeps its cohorts.
    sources = (c for spec, one in cohorts.items() for c in one.cohorts or [spec] * len(one.samples))
    dataset = replace(
        dataset, cohorts=tuple(sources), grouping="found", feature_annotations=genes.annotations
    )
    origins = {"merged from": ", ".join(cohorts), "batches from": "each sample's source"}
    reading = Reading(dataset, origins, tuple(map(render_finding, [genes.finding, *findings])))
    with file.open_for_writing() as connection:
        return save(connection, name, reading, overwrite)


def _take_logarithms(dataset: Dataset, x: np.ndarray) -> np.ndarray:
    samples = replace(Samples.create_anonymous(len(x)), assay=dataset.assay)
    return Prepare().choose(Subset.from_unlabelled(x, samples)).apply(x)


def _find_duplicate_pairs(
    cohorts: Sequence[Dataset], parts: Sequence[np.ndarray]
) -> list[tuple[int, int]]:
    """Pairs of rows of all cohorts in turn."""
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    return [
        (starts[a] + i, starts[b] + j)
        for a, b in combinations(range(len(parts)), 2)
        for i, j in find_shared_patients(cohorts[a], cohorts[b], parts[a], parts[b])
    ]


def _group_duplicates(dataset: Dataset, pairs: Sequence[tuple[int, int]]) -> Dataset:
    names, units = dataset.groups or dataset.samples, dataset.design.units
    links = units[:, None] == units
    links[tuple(np.transpose(pairs))] = True
    return replace(dataset, groups=tuple(names[row] for row in find_components(links)))
