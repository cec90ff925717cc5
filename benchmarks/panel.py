"""`panel` beside its peers.

across  the AUC in each left-out cohort, scored from the panel's genes alone
within  cross-validated AUC beside the best genes by Fisher score with logistic regression
null    false alarms on a real matrix whose classes are shuffled
speed   CPU time of one fit beside abess (pip install abess), with 20,000 genes
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import evaluate, print_row, simulate_cohort
from benchmarks.timing import measure_seconds
from microsql.analyses.cross_validation import CrossValidation
from microsql.analyses.headline import Headline
from microsql.analyses.model_selection import ModelSelection
from microsql.analyses.panels.analysis import PanelCrossValidation
from microsql.analyses.published_signatures import SignaturesInFolds
from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.inference.score_comparison import compare_scores, measure_score
from microsql.jobs.cohorts import find_shared_genes, pool_cohorts
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Source, Training
from microsql.methods.panel.step import Panel
from microsql.outcomes.auc import compute_one_versus_rest_auc
from microsql.outcomes.softmax import softmax
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.folds import split_k_fold
from microsql.studies.evaluate import EvaluateStudy

FAMILIES = ("breaster", "breastsig", "msi500", "tb")
WITHIN_NAMES = """
adenocarcinoma alizadeh aml_mile aml_verhaak breast_chemo breast_clarke breast_tcga_pr breaster_tcga
bredel dlbcl_rchop garber gastric_kosin latent_tb melanoma_gide melanoma_liu montgomery nci60_tissue
ovary_schummer pickrell prostate_tomlins ramaswamy tb_london
"""
GENE_COUNTS = (3, 5, 10)
NULL_RUN_COUNT = 40
SIGNS = (0.5, 0.5, -1.0)


def load_cohort(path: Path) -> Dataset:
    dataset = read_dataset(path, label="class").select_labelled()
    genes = [j for j, name in enumerate(dataset.features) if not name.startswith("clin_")]
    return dataset.keep_genes(genes)


def score_across(directory: Path, families: list[str]) -> None:
    rows = []
    for family in families or FAMILIES:
        paths = sorted(directory.glob(f"{family}_*.csv.gz"))
        cohorts = {path.name.partition(".")[0]: load_cohort(path) for path in paths}
        genes = find_shared_genes(cohorts)
        for name, tested in cohorts.items():
            pooled = pool_cohorts(
                {n: one for n, one in cohorts.items() if n != name}, genes, (), "max"
            )
            training, x = (
                Training(Source(pooled.values), pooled.design),
                genes.gather_values({name: tested}, "max"),
            )
            for panel in map(Panel, GENE_COUNTS):
                fit = panel.fit(training)
                scores = panel.score(panel.restrict_input(fit), x[:, fit["columns"]])
                auc = float(compute_one_versus_rest_auc(tested.codes, scores))
                rows.append((name, "panel", panel.genes, auc))
    peers = pl.read_csv(directory / "peers_panel.csv")
    own = pl.DataFrame(rows, peers.columns, orient="row")
    results = pl.concat([own, peers.join(own, "tested_on", "semi")])
    results = results.with_columns(family=pl.col("tested_on").str.split("_").list[0])
    results = pl.concat([results, results.with_columns(family=pl.lit("all"))])
    table = results.pivot(
        "method", index=["family", "gene_count"], values="auc", aggregate_function="mean"
    )
    print_row(table.columns, header=True)
    for row in table.rows():
        print_row(row)


def score_within(directory: Path, names: list[str]) -> None:
    sizes, options, results = (5, 10, 25), PipelineOptions(postprocessing="none"), []
    peers = ("prepare+fisher({})+standardize+plog(ridge=1)", "prepare+fisher({})+standardize+nsc")
    methods = [form.format(size) for size in sizes for form in ("panel({})", *peers)]
    print_row(
        ["data set", "classes", *(f"{n} {k}" for k in sizes for n in ("panel", "plog", "nsc"))],
        header=True,
    )
    for name in names or WITHIN_NAMES.split():
        dataset = load_cohort(directory / f"{name}.csv.gz")
        data, splits = (
            get_full_training(dataset),
            list(split_k_fold(dataset.design, 5, 2, 0).values()),
        )
        pipelines = {method: build_pipeline(method, data, options) for method in methods}
        aucs = [
            float(
                np.mean(
                    [
                        compute_one_versus_rest_auc(
                            dataset.codes[split.test],
                            _to_probabilities(pipelines[method], result.scores[result.rows(index)]),
                        )
                        for index, split in enumerate(splits)
                    ]
                )
            )
            for method, result in fit_splits(pipelines, data, splits).items()
        ]
        results.append(aucs)
        print_row([name, len(dataset.classes), *aucs])
    print_row(["mean", "", *np.mean(results, axis=0).tolist()])


def _to_probabilities(pipeline: Pipeline, scores: Floats) -> Floats:
    return scores if pipeline.predictor.needs_logs else softmax(scores)


def count_false_alarms(directory: Path, names: list[str]) -> None:
    """Neither the panel nor a signature of random genes can be better than the other, or chance."""
    settings = {"folds": 5, "repeats": 2, "inner_folds": 2, "permutations": 0, "curve_tests": 0}
    settings |= {"panel_sizes": (2,), "gene_sets": "none"}
    print_row(
        ["data set", "panel identified", "differs in folds", "differs by DeLong"], header=True
    )
    for name in names or ["tb_london"]:
        dataset, rng = load_cohort(directory / f"{name}.csv.gz"), np.random.default_rng(0)
        expressed = np.flatnonzero(dataset.values.min(axis=0) > 0)
        dataset = dataset.keep_genes(np.sort(rng.permutation(expressed)[:1000]).tolist())
        is_identified, fold_p_values, fixed_p_values = [], [], []
        for _ in range(NULL_RUN_COUNT):
            shuffled = replace(dataset, labels=tuple(rng.permutation(dataset.labels).tolist()))
            triples = [rng.choice(1000, 3, replace=False) for _ in range(20)]
            signatures = {
                f"random {i}": {dataset.features[j]: w for j, w in zip(triple, SIGNS, strict=True)}
                for i, triple in enumerate(triples)
            }
            study = EvaluateStudy(["panel"], settings | {"signatures": signatures})
            study.analyses = (
                CrossValidation,
                ModelSelection,
                Headline,
                SignaturesInFolds,
                PanelCrossValidation,
            )
            rows = evaluate(study, shuffled)
            is_identified.append(rows["panel_sizes"]["is_identified"][0])
            fold_p_values += rows["signature_comparisons"]["p_value"].to_list()
            metrics = [
                measure_score(shuffled.outcome, np.log2(dataset.values[:, t]) @ SIGNS)
                for t in triples
            ]
            fixed_p_values += [
                compare_scores(a, b, dataset.design.units)[1] for a, b in pairwise(metrics)
            ]
        rates = [float(np.mean(np.array(one) < 0.05)) for one in (fold_p_values, fixed_p_values)]
        print_row([name, f"{sum(is_identified)} of {NULL_RUN_COUNT}", *rates])


def compare_speed() -> None:
    from abess import LogisticRegression

    print_row(["samples", "values", "panel, s", "abess, s", "ratio"], header=True)
    for sample_count in (100, 1000):
        x, y, _ = simulate_cohort(sample_count, 20_000, 2)
        peer = partial(LogisticRegression(support_size=5, alpha=[0.01]).fit, x, y)
        peer_seconds = measure_seconds(peer, 3, time.process_time)
        for scale, values in {"logs": x + 8, "counts": np.rint(2 ** (x + 8))}.items():
            # A new training set each time, so that no fit shares another's logarithms.
            seconds = measure_seconds(
                lambda values=values, y=y: Panel().fit(Training.from_arrays(values, y, 2)),
                3,
                time.process_time,
            )
            print_row([sample_count, scale, seconds, peer_seconds, f"{peer_seconds / seconds:.1f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["across", "within", "null", "speed"])
    parser.add_argument("names", nargs="*", help="families for across, or data sets for the others")
    parser.add_argument("--data", type=Path, default=Path("../shared/cohorts"))
    arguments = parser.parse_args()
    if arguments.part == "speed":
        compare_speed()
    else:
        {"across": score_across, "within": score_within, "null": count_false_alarms}[
            arguments.part
        ](arguments.data, arguments.names)
