"""The duplicate detector on real cohorts, without their annotations and ids."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common import as_dataset, evaluate, print_row, read_shared_cohort
from microsql.analyses.cross_validation import CrossValidation
from microsql.analyses.near_neighbours import NearNeighbours
from microsql.arrays import Floats, Ints
from microsql.checks.duplicates import compute_similarities, link_duplicates
from microsql.checks.patient_groups import assign_patient_groups
from microsql.data.dataset import Dataset
from microsql.models.input_checks.fingerprints import hash_rows, match_hashes
from microsql.studies.evaluate import EvaluateStudy

GENE_COUNTS = (None, 1500, 100, 12)


def measure_cohort(values: Floats, patients: Ints) -> list[str]:
    """For each gene count: pairs of duplicates, and the precision and recall of the groups."""
    rng, cells = np.random.default_rng(0), []
    for gene_count in GENE_COUNTS:
        x = values[:, np.sort(rng.permutation(values.shape[1])[:gene_count])]
        pair_count = link_duplicates(compute_similarities(x)).sum() // 2
        groups = assign_patient_groups(as_dataset(x, np.zeros(len(x), int)))[0].design.units
        found, true = (np.triu(codes[:, None] == codes, 1) for codes in (groups, patients))
        cells.append(f"{pair_count} pairs, {len(set(groups))} groups" if found.any() else "")
        if found.any() and true.any():
            hits = (found & true).sum()
            cells[-1] += f" (precision {hits / found.sum():.2f}, recall {hits / true.sum():.2f})"
    return cells


def count_fingerprint_matches(values: Floats) -> Ints:
    """(gene counts, 4): one half's size, and its matches to the other half, to itself, and to
    itself with noise of a tenth of the standard deviation."""
    rng, counts = np.random.default_rng(0), []
    values = np.log2(values.clip(0) + 1) if np.nanmax(values) > 100 else values
    expressed = np.argsort(-np.nan_to_num(values).mean(axis=0))[: max(values.shape[1] // 2, 300)]
    for gene_count in GENE_COUNTS[1:]:
        x = rng.permutation(values[:, rng.permutation(expressed)[:gene_count]])
        x = x - np.nanmean(x, axis=0)
        known, other = np.split(x[: len(x) // 2 * 2] / np.nanstd(x), 2)
        queries = (other, known, known + rng.normal(0, 0.1, known.shape))
        matches = (match_hashes(hash_rows(query), hash_rows(known)) for query in queries)
        counts.append([len(known), *(np.sum(indices >= 0) for indices in matches)])
    return np.array(counts)


def has_neighbour_leakage(dataset: Dataset) -> bool:
    """Whether `evaluate` reports a drop, on 1,000 random genes."""
    values = np.random.default_rng(0).permutation(dataset.values, axis=1)[:, :1000]
    dataset = as_dataset(np.ascontiguousarray(values), dataset.codes)
    study = EvaluateStudy(["auto"], {"permutations": 0, "curve_tests": 0})
    study.analyses = (CrossValidation, NearNeighbours)
    return "neighbour_leakage" in evaluate(study, dataset)["findings"]["code"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    paths = parser.parse_args().data.glob("[cdo]*/*.csv.gz")
    print_row(["cohort", "samples", *(f"{n or 'all'} genes" for n in GENE_COUNTS)], header=True)
    totals = np.zeros((len(GENE_COUNTS) - 1, 4), int)
    drops = {}
    for path in sorted(paths, key=lambda path: path.name):
        dataset = read_shared_cohort(path)
        if dataset.classes:
            drops[path.name.removesuffix(".csv.gz")] = has_neighbour_leakage(dataset)
        patients = dataset.sample_annotations.get("clin_patient", dataset.samples)
        cells = measure_cohort(dataset.values, np.unique(patients, return_inverse=True)[1])
        if any(cells) or len(set(patients)) < len(patients):
            print_row([path.name.removesuffix(".csv.gz"), len(patients), *cells])
        else:
            totals += count_fingerprint_matches(dataset.values)
    print_row(["genes", "samples", "false matches", "copies", "noisy copies"], header=True)
    for gene_count, row in zip(GENE_COUNTS[1:], totals, strict=True):
        print_row([gene_count, *row])
    print(f"Of {len(drops)} cohorts with classes, these drop:", *filter(drops.get, drops))


if __name__ == "__main__":
    main()
