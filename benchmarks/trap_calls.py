"""Traps that end in a call or a list of genes. Each says whether the defaults got it right."""

from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.common import evaluate
from benchmarks.trap_cohorts import Cohort
from microsql.api import Warehouse
from microsql.checks.patient_groups import assign_patient_groups
from microsql.errors import DataError
from microsql.studies.evaluate import EvaluateStudy

QUICK = {"folds": 5, "repeats": 1, "curve_tests": 0}
NEW_SAMPLE_COUNT = 100


def check_abundant_genes(cohort: Cohort, _: Warehouse) -> bool:
    """They are found, and at most three others with them."""
    means = np.tile(np.exp(cohort.levels), (cohort.n, 1)) * cohort.choose(30, 200)
    means[:, :8] = (
        means[0].sum()
        * cohort.choose(0.01, 0.02, 0.04)
        * (1 + cohort.choose(3, 5) * cohort.y[:, None])
    )
    means *= (
        means[0].sum()
        / means.sum(axis=1, keepdims=True)
        * cohort.rng.uniform(0.6, 1.5, (cohort.n, 1))
    )
    counts = cohort.rng.poisson(cohort.rng.gamma(10, means / 10)).astype(float)
    genes = evaluate(EvaluateStudy(["auto"], QUICK), cohort.build(counts))["gene_differences"]
    found = set(genes.filter(pl.col("fdr") < 0.05)["feature"]) if len(genes) else set()
    return found >= {f"g{j}" for j in range(8)} and len(found) <= 11


def check_subtypes(cohort: Cohort, _: Warehouse) -> bool:
    """Distinct patients of a few subtypes, with ages, stay ungrouped."""
    subtype = cohort.rng.integers(cohort.choose(1, 2, 3, 4, 5), size=cohort.n)
    shifts = cohort.rng.normal(0, cohort.choose(1, 1.5), (5, cohort.p)) * (
        cohort.rng.random((5, cohort.p)) < cohort.choose(0.1, 0.3)
    )
    x = cohort.rescale(
        cohort.draw_logs(cohort.rng.normal(size=(cohort.n, cohort.p)) + shifts[subtype])
    )
    annotations = {"subtype": subtype, "age": cohort.rng.integers(40, 70, cohort.n)}
    texts = {name: tuple(map(str, cells)) for name, cells in annotations.items()}
    return assign_patient_groups(cohort.build(x, sample_annotations=texts))[0].groups is None


def check_rare_class(cohort: Cohort, warehouse: Warehouse) -> bool:
    """The model finds no fewer of the class than the interval from `evaluate` allows."""
    n = cohort.choose(30, 34, 50) + (rare := cohort.choose(5, 6, 8))
    cohort.set_classes(np.r_[np.arange(n) < rare, np.arange(2 * NEW_SAMPLE_COUNT) % 2].astype(int))
    x = cohort.rescale(cohort.draw_logs(shift=cohort.choose(1.0, 1.3, 1.6)))
    method = cohort.choose("auto", "nsc", "plog", "linsvm")
    _ingest(warehouse, cohort, x[:n])
    settings = {"repeats": 1, "curve_tests": 0, "permutations": 0, "genes": [25]}
    run = warehouse.run("evaluate", datasets="old", methods=[method], settings=settings, workers=1)
    query = "select sensitivity_low from class_performance where run_id = ? and class = 'c1'"
    warehouse.train("old", name="model", replace=True)
    calls = _predict_classes(warehouse, x[n:])[cohort.y[n:] == 1]
    return (calls == "c1").mean() >= warehouse.sql(query, [run.run_id]).item()


def check_repeated_ids(cohort: Cohort, warehouse: Warehouse) -> bool:
    """The order of the new file's genes changes no call."""
    x = _draw_with_new_samples(cohort)
    ids = [
        f"GENE{j}" for j in cohort.rng.integers(cohort.p // cohort.choose(2, 3, 5), size=cohort.p)
    ]

    def transpose_table(values: np.ndarray, order: np.ndarray) -> pl.DataFrame:
        table = pl.DataFrame(values.T, [f"s{i}" for i in range(len(values))], orient="row")
        return table.insert_column(0, pl.Series("gene", ids))[order]

    _ingest(
        warehouse,
        cohort,
        transpose_table(x[:-NEW_SAMPLE_COUNT], np.arange(cohort.p)),
        samples_in="columns",
    )
    warehouse.train("old", name="model", replace=True)
    orders = np.arange(cohort.p), cohort.rng.permutation(cohort.p)
    plain, mixed = (
        _predict_classes(warehouse, transpose_table(x[-NEW_SAMPLE_COUNT:], o), samples_in="columns")
        for o in orders
    )
    return (plain == mixed).all() and (
        mixed == [f"c{k}" for k in cohort.y[-NEW_SAMPLE_COUNT:]]
    ).mean() > 0.8


def check_other_tissue(cohort: Cohort, warehouse: Warehouse) -> bool:
    """Another tissue gets no call, from the command or from SQL, and 97% of its own kind do."""
    cohort.set_classes(np.r_[cohort.y, np.arange(NEW_SAMPLE_COUNT + 20) % 2])
    logs = cohort.draw_logs()
    logs[-20:] += cohort.rng.normal(0, cohort.choose(2, 3), cohort.p) * (
        cohort.rng.random(cohort.p) < cohort.choose(0.2, 0.5)
    )
    x = cohort.rescale(logs)
    _ingest(warehouse, cohort, x[: -NEW_SAMPLE_COUNT - 20])
    warehouse.train("old", name="model", replace=True)
    warehouse.ingest(x[-NEW_SAMPLE_COUNT - 20 :], name="new", unlabelled=True, replace=True)
    samples = warehouse.predict("model", dataset="new").samples
    in_sql = warehouse.sql(
        "select sample from expression where dataset = 'new' group by sample "
        "having predict('model', list(feature), list(value)).predicted is not null"
    )["sample"]
    is_called = samples["predicted"].is_not_null()
    is_same = set(samples.filter(is_called)["sample"]) == set(in_sql)
    return (
        is_same
        and is_called[:NEW_SAMPLE_COUNT].mean() >= 0.97
        and not is_called[NEW_SAMPLE_COUNT:].any()
    )


def check_shared_controls(cohort: Cohort, warehouse: Warehouse) -> bool:
    """Platforms that share only control probes are refused."""
    form, count = (
        cohort.choose("AFFX-Bio{}_at", "ERCC-{:05}", "NegativeControl_{}"),
        cohort.choose(10, 40, 92),
    )
    for name in ("new", "old"):
        ids = [form.format(j) if j < count else f"{name.upper()}{j}" for j in range(cohort.p)]
        _ingest(
            warehouse,
            cohort,
            pl.DataFrame(cohort.rescale(cohort.draw_logs()), ids, orient="row"),
            name=name,
        )
    return _is_refused(lambda: warehouse.train("old", name="model", genes_in="new", replace=True))


def check_other_gene_count(cohort: Cohort, warehouse: Warehouse) -> bool:
    """A file without ids and with more or fewer genes is refused."""
    x = _draw_with_new_samples(cohort)
    _ingest(warehouse, cohort, x[:-NEW_SAMPLE_COUNT])
    warehouse.train("old", name="model", replace=True)
    new = np.tile(x[-NEW_SAMPLE_COUNT:], 2)[:, : cohort.p + cohort.choose(-20, -1, 1, 50)]
    return _is_refused(lambda: _predict_classes(warehouse, new))


def check_singular_covariance(cohort: Cohort, _: Warehouse) -> bool:
    """`qda`, and `lda` after `npe_map`, are clearly above chance where the genes separate."""
    method = cohort.choose("qda", "prepare+fisher(50)+npe_map(20)+lda")
    study = EvaluateStudy([method], QUICK | {"permutations": 0, "genes": [cohort.choose(25, 75)]})
    dataset = cohort.build(cohort.rescale(cohort.draw_logs()))
    return evaluate(study, dataset)["headlines"]["balanced_accuracy"].item() > 0.8


def _draw_with_new_samples(cohort: Cohort) -> np.ndarray:
    cohort.set_classes(np.r_[cohort.y, np.arange(NEW_SAMPLE_COUNT) % 2])
    return cohort.rescale(cohort.draw_logs())


def _ingest(warehouse: Warehouse, cohort: Cohort, source, name: str = "old", **options) -> None:
    n = source.shape[1] - 1 if options else len(source)
    warehouse.ingest(
        source, name=name, labels=[f"c{k}" for k in cohort.y[:n]], replace=True, **options
    )


def _predict_classes(warehouse: Warehouse, source, **options) -> np.ndarray:
    return warehouse.predict("model", source, **options).samples["predicted"].to_numpy()


def _is_refused(action: Callable[[], object]) -> bool:
    try:
        action()
    except DataError:
        return True
    return False


CALL_TRAPS: tuple[Callable[[Cohort, Warehouse], bool], ...] = (
    *(
        check_subtypes,
        check_abundant_genes,
        check_rare_class,
        check_repeated_ids,
        check_other_tissue,
    ),
    *(check_shared_controls, check_other_gene_count, check_singular_covariance),
)
