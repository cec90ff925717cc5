"""The gene set test: false alarms on real matrices, agreement with limma, and speed.

python -m benchmarks.gene_sets {false-alarms,limma,speed} --data DIRECTORY

DIRECTORY has cohorts/NAME.csv.gz and outcomes/NAME.csv.gz, with samples in rows and annotations in
columns named clin_*. The sets are the built-in GO processes, or 5,000 random ones for `speed`.

`speed` charges us for loading the sets and the gene table, matching, the test and the leading
genes. It charges GSEApy for `gsea` with phenotype permutation on one thread, on only 500 of the
sets, and extrapolates to 1,000 permutations. Both are CPU seconds of this process.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.stats import false_discovery_control, norm, spearmanr

from benchmarks.common import as_dataset, build_data_parser, format_mean_and_error, print_row
from benchmarks.timing import measure_seconds
from microsql.analyses.gene_set_enrichment import MIN_DEFAULT_SET_SIZE, MatchedSets, tabulate_sets
from microsql.arrays import Floats
from microsql.data.samples import Samples
from microsql.formats.readers.gene_lists import read_gene_list_file
from microsql.genes import table
from microsql.genes.gene_sets import load_biological_processes
from microsql.genes.identifiers import Genes
from microsql.inference.linear_design import build_linear_design
from microsql.inference.set_enrichment import compute_set_enrichment
from microsql.methods.core.subsets import Subset
from microsql.methods.preparation.prepare import Prepare
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome
from microsql.resampling.splitters.permutations import permute_outcome

LIMMA_SCRIPT = """
x <- matrix(readBin("x", "double", file.size("x") / 8), ncol = length(y <- scan("y", quiet = TRUE)))
sets <- lapply(strsplit(readLines("sets"), " "), as.integer); design <- cbind(1, y)
signed <- function(result) ifelse(result$Direction == "Up", -1, 1) * qnorm(result$PValue / 2)
write.table(row.names = FALSE, col.names = FALSE, cbind(
  signed(limma::camera(x, sets, design, inter.gene.cor = NA, sort = FALSE)),
  signed(limma::fry(x, sets, design, sort = FALSE))))
"""


def load_cohort(path: Path) -> tuple[Floats, csr_array, pl.DataFrame]:
    """Logged values by gene, the members of the GO sets that are large enough, and annotations."""
    frame = pl.read_csv(path, infer_schema=False)
    annotations = frame.select(pl.col(r"^(sample|class|clin_.*)$"))
    values = frame.drop(annotations.columns)
    x = np.ascontiguousarray(values.cast(pl.Float64, strict=False).to_numpy())
    matched = MatchedSets.from_genes(load_biological_processes(), Genes.from_ids(values.columns))
    x = matched.naming.members.gather(Prepare().choose(Subset.from_unlabelled(x)).apply(x))
    varies = np.fmin.reduce(x) < np.fmax.reduce(x)
    members = matched.members[:, varies]
    return x[:, varies], members[members.sum(axis=1) >= MIN_DEFAULT_SET_SIZE], annotations


def encode(column: pl.Series) -> np.ndarray:
    return column.fill_null("").rank("dense").to_numpy().astype(np.int64) - 1


def iter_designs(data: Path) -> Iterator[tuple[str, Floats, csr_array, Samples]]:
    for name, role in {
        "cohorts/nci60_p53": "two classes",
        "cohorts/tb_india": "two classes, counts",
        "cohorts/yeoh": "six classes",
        "cohorts/bladderbatch": "batches",
        "cohorts/latent_tb": "groups",
        "outcomes/gestational_age": "continuous, groups",
        "outcomes/breast_age": "continuous, covariate",
        "outcomes/ovarian_os_bentink": "survival",
    }.items():
        x, members, facts = load_cohort(data / f"{name}.csv.gz")
        if "class" in facts:
            samples = Samples.from_classes(encode(facts["class"]), facts["class"].n_unique())
        elif "clin_target" in facts:
            samples = Samples(ContinuousOutcome(facts["clin_target"].cast(float).to_numpy()))
        else:
            follow_up = facts.select("clin_time", "clin_event").cast(float).to_numpy()
            samples = Samples(SurvivalOutcome(*follow_up.T))
        if "groups" in role:
            samples = replace(samples, groups=encode(facts["clin_patient"]))
        if "batches" in role:
            samples = replace(samples, batches=encode(facts["clin_batch"]))
        if "covariate" in role:
            codes = encode(facts["clin_er"])
            samples = replace(samples, covariates=codes[:, None] * 1.0, n_levels=(codes.max() + 1,))
        yield f"{Path(name).name}: {role}", x, members, samples


def measure_false_alarms(data: Path, shuffle_count: int) -> None:
    """Outcomes are shuffled within batches and covariate levels, with groups kept whole."""
    headings = ["data", "shape", "sets", "p < 0.05", "any FDR < 0.05", "p < 0.05 if independent"]
    print_row(headings, header=True)
    for name, x, members, samples in iter_designs(data):
        strata, rates = samples, []
        if samples.covariates is not None:
            strata = replace(samples, batches=samples.covariates[:, 0].astype(np.int64))
        for seed in range(shuffle_count):
            shuffled = replace(samples, outcome=permute_outcome(strata, seed).outcome)
            result = compute_set_enrichment(x, members, build_linear_design(shuffled))
            p_values = result.p_values[samples.outcome.n_outputs == 2 :].ravel()
            p_values, t = p_values[~np.isnan(p_values)], result.gene_t[-1]
            z = members @ (t - t.mean()) / t.std() / np.sqrt(members.sum(axis=1))
            has_discovery = false_discovery_control(p_values).min() < 0.05
            rates.append([np.mean(p_values < 0.05), has_discovery, np.mean(np.abs(z) > 1.96)])
        cells = [format_mean_and_error(column) for column in np.transpose(rates)]
        print_row([name, "{} x {:,}".format(*x.shape), f"{members.shape[0]:,}", *cells])


def compare_with_limma(data: Path) -> None:
    """Spearman correlations of the sets' signed z-scores, and counts at an FDR of 5%."""
    print_row(["data", "camera", "fry", "ours found", "camera found", "fry found"], header=True)
    for name in ("nci60_p53", "tb_india", "breaster_bild", "chiaretti"):
        x, members, facts = load_cohort(data / "cohorts" / f"{name}.csv.gz")
        y = encode(facts["class"])
        ours = compute_set_enrichment(x, members, build_linear_design(Samples.from_classes(y, 2)))
        with tempfile.TemporaryDirectory() as directory:
            np.where(np.isnan(x), np.nanmean(x, axis=0), x).tofile(Path(directory, "x"))
            np.savetxt(Path(directory, "y"), y)
            sets = np.split(members.indices + 1, members.indptr[1:-1])
            Path(directory, "sets").write_text("".join(" ".join(map(str, s)) + "\n" for s in sets))
            output = subprocess.check_output(
                ["Rscript", "-"], input=LIMMA_SCRIPT, text=True, cwd=directory
            )
        peers = np.loadtxt(output.splitlines()).T
        correlations = [float(spearmanr(ours.t[1], z).statistic) for z in peers]
        p_values = [ours.p_values[1], *(2 * norm.sf(np.abs(peers)))]
        print_row(
            [name, *correlations, *((false_discovery_control(p) < 0.05).sum() for p in p_values)]
        )


def measure_speed() -> None:
    import gseapy
    import pandas as pd

    rng, y = np.random.default_rng(0), np.arange(100) % 2
    symbols = load_biological_processes().ids[:15_000]
    ids = np.array([*symbols, *(f"OTHER{j}" for j in range(5_200))])
    # The data lack 200 of the listed genes, so the gene table is loaded.
    dataset = replace(
        as_dataset(rng.normal(size=(len(y), 20_000)), y), features=tuple(ids[:20_000].tolist())
    )
    sizes = np.exp(rng.uniform(np.log(15), np.log(500), 5_000)).astype(int)
    lists = {f"set{j}": rng.choice(ids, size, False).tolist() for j, size in enumerate(sizes)}

    def run_ours(path: Path | None) -> None:
        table._read_table.cache_clear()
        load_biological_processes.cache_clear()
        fresh = replace(dataset)
        sets = (
            read_gene_list_file(path).parse_sets(fresh.genes)
            if path
            else load_biological_processes()
        )
        tabulate_sets(fresh.values, fresh, MatchedSets.from_genes(sets, fresh.genes), 3)

    def run_peer(permutation_count: int) -> None:
        frame = pd.DataFrame(dataset.values.T, dataset.features, dataset.samples)
        subset = dict(list(lists.items())[:500])
        gseapy.gsea(
            frame, subset, list(dataset.labels), permutation_num=permutation_count, threads=1
        )

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "sets.gmt")
        path.write_text("".join("\t".join([name, "na", *lists[name]]) + "\n" for name in lists))
        default, ours = (
            measure_seconds(partial(run_ours, one), 3, time.process_time) for one in (None, path)
        )
    few, many = (measure_seconds(partial(run_peer, n), 1, time.process_time) for n in (20, 120))
    peer = many + (many - few) * (1000 - 120) / 100
    print_row(["GO", "5,000 sets", "GSEApy: 20 permutations", "120", "1,000", "ratio"], header=True)
    print_row([default, ours, few, many, peer, f"over {peer / ours:.0f}x"])


def main() -> None:
    parser = build_data_parser(__doc__)
    parser.set_defaults(data=Path("../shared"))
    parser.add_argument("question", choices=["false-alarms", "limma", "speed"])
    parser.add_argument("--shuffles", type=int, default=200)
    options = parser.parse_args()
    if options.question == "false-alarms":
        measure_false_alarms(options.data, options.shuffles)
    elif options.question == "limma":
        compare_with_limma(options.data)
    else:
        measure_speed()


if __name__ == "__main__":
    main()
