"""Every interface gives one prediction, whichever features of a data set meet."""

import io
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy.special import softmax
from scipy.stats import rankdata

import microsql
from microsql.data.cohorts import stack_datasets
from microsql.data.covariates import with_covariates
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.preparation.size_factors import compute_size_factors
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.split import Split
from microsql.warehouse.datasets import load_dataset
from microsql.warehouse.file import WarehouseFile
from tests.cohorts import run_command
from tests.support import build_empty_warehouse

GENES = [f"G{j}" for j in range(60)]
LEVELS = np.random.default_rng(0).uniform(5, 10, len(GENES))
SAMPLE_COUNT = 48
OUTCOME_OPTIONS = {
    "class": {"label": "diagnosis"},
    "horizon": {"time": "months", "event": "dead", "horizon": 24},
    "survival": {"time": "months", "event": "dead"},
    "continuous": {"target": "response"},
}
OUTCOME_COLUMNS = {"class": ["diagnosis"], "continuous": ["response"]}
FROM_SQL = """
    with clinical as (
        select
            sample,
            any_value(value) filter (where annotation = 'age')::double as age,
            concat('stage = ', any_value(value) filter (where annotation = 'stage')) as stage
        from sample_annotations
        where dataset = $new
        group by sample
    )
    select sample, unnest(predict($model, list(feature) || ['age', stage], list(value) || [age, 1]))
    from expression left join clinical using (sample)
    where dataset = $new
    group by sample, age, stage
    order by sample
"""
_numbers = count()


@dataclass(frozen=True)
class Case:
    outcome: str
    values: str
    roles: frozenset[str]
    method: str = "auto"
    seed: int = 0

    @property
    def trained_method(self):
        if "covariates" in self.roles:
            return "cox" if self.outcome == "horizon" else "adjusted"
        return "cox" if (self.outcome, self.method) == ("horizon", "enet") else self.method


ROLES = ("groups", "batches", "covariates", "cohorts")
CASES = st.builds(
    Case,
    st.sampled_from(list(OUTCOME_OPTIONS)),
    st.sampled_from(["counts", "logs", "missing"]),
    st.frozensets(st.sampled_from(ROLES)),
    st.sampled_from(["auto", "enet"]),
    st.integers(0, 999),
)
EXAMPLES = [
    Case("class", "logs", frozenset({"batches"})),
    Case("horizon", "counts", frozenset({"groups", "batches", "covariates"})),
    Case("survival", "missing", frozenset(ROLES)),
    Case("continuous", "counts", frozenset({"batches", "groups"})),
]


def for_each_case(max_examples):
    def decorate(test):
        for case in EXAMPLES:
            test = example(case=case)(test)
        return settings(
            max_examples=max_examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.explicit, Phase.generate],
            suppress_health_check=list(HealthCheck),
        )(given(case=CASES)(test))

    return decorate


def simulate_cohort(case, cohort):
    """A hidden severity raises the first 8 genes, and decides every outcome."""
    rng, n = np.random.default_rng([case.seed, cohort]), SAMPLE_COUNT
    patients = np.arange(n) // (2 if "groups" in case.roles else 1)
    severity, age = rng.normal(size=(2, n))[:, patients]
    logs = LEVELS + rng.normal(0, 0.5, (n, len(GENES)))
    logs[:, :8] += 0.6 * severity[:, None] * np.resize([1, -1], 8)
    batches = patients % 2
    if "batches" in case.roles:
        logs += np.random.default_rng(1).normal(0, 0.5, (2, len(GENES)))[batches]
    if case.values == "counts":
        logs = np.floor(2**logs * rng.uniform(0.5, 2, (n, 1)))
    if case.values == "missing":
        logs[rng.random(logs.shape) < 0.03] = np.nan
    death, last_seen = (
        rng.exponential(30, n)[patients] * np.exp(-severity),
        rng.uniform(12, 120, n)[patients],
    )
    columns = {
        "sample": [f"c{cohort}-{row:02}" for row in range(n)],
        "diagnosis": np.where(severity > 0, "ill", "well"),
        "response": (10 + 3 * severity + age).round(2),
        "months": np.minimum(death, last_seen).round(2) + 0.01,
        "dead": (death <= last_seen).astype(int),
        "age": np.where(patients == 3, np.nan, (60 + 10 * age).round()),
        "stage": np.array(["I", "II", "III"])[rng.integers(3, size=n)[patients]],
        "patient": [f"c{cohort}-p{patient}" for patient in patients],
        "run": [f"run{batch}" for batch in batches],
    }
    kept = [
        "sample",
        *OUTCOME_COLUMNS.get(case.outcome, ["months", "dead"]),
        "age",
        "stage",
        "patient",
        "run",
    ]
    return pl.DataFrame(columns, nan_to_null=True).select(kept).hstack(pl.DataFrame(logs, GENES))


def ingest_cohort(warehouse, case, frame):
    name = f"d{next(_numbers)}"
    roles = {
        "group": "patient" if "groups" in case.roles else "none",
        "batch": "run" if "batches" in case.roles else "none",
    }
    warehouse.ingest(frame, name=name, annotations="age", **OUTCOME_OPTIONS[case.outcome], **roles)
    return name


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    path = tmp_path_factory.mktemp("combinations") / "test.duckdb"
    path.write_bytes(build_empty_warehouse())
    return microsql.open(path)


def prepare_values(warehouse, model, x):
    """As `model_preparation` says."""
    [preparation] = warehouse.sql("from model_preparation where model = ?", [model]).to_dicts()
    if preparation["formula"] in ("x", "ranks(x)"):
        return x if preparation["formula"] == "x" else rank_values(x)
    query = "select feature, reference from model_features where model = ?"
    references = dict(warehouse.sql(query, [model]).rows())
    sizes = compute_size_factors(x, np.array([references[gene] for gene in GENES]))
    return np.arcsinh(x / sizes[:, None] / preparation["knee"])


def rank_values(x):
    ranks = rankdata(x, axis=1, nan_policy="omit") - 0.5
    return -np.log(1.02 - ranks / np.isfinite(x).sum(axis=1, keepdims=True))


def apply_formula(warehouse, model, frame, batches):
    """Each output's score and base probability, from the views alone. None if it is not linear."""
    terms = warehouse.sql("from model_coefficients where model = ?", [model])
    if terms.is_empty():
        return None
    values = dict(
        zip(GENES, prepare_values(warehouse, model, frame[GENES].to_numpy()).T, strict=True)
    )
    values |= {
        f"stage = {level.lower()}": (frame["stage"] == level).to_numpy() * 1.0
        for level in ("I", "II", "III")
    }
    values |= {
        "age": frame["age"].to_numpy(),
        "age is missing": frame["age"].is_null().to_numpy() * 1.0,
    }
    outputs = {
        name: [intercept, base]
        for name, intercept, base in terms["class", "intercept", "base_probability"].rows()
    }
    for term in terms.to_dicts():
        value = np.nan_to_num(values[term["feature"]], nan=term["if_missing"])
        if term["batch_gains"]:
            value = (
                value * np.array([1, *term["batch_gains"]])[batches]
                + np.array([0, *term["batch_offsets"]])[batches]
            )
        value = value.clip(-np.inf if term["low"] is None else term["low"], term["high"])
        outputs[term["class"]][0] = outputs[term["class"]][0] + term["coefficient"] * value
    return outputs


@for_each_case(max_examples=2)
def test_cli_python_sql_export_and_formula_agree(warehouse, case):
    frames = [simulate_cohort(case, cohort) for cohort in range(2 + ("cohorts" in case.roles))]
    new, *training = (ingest_cohort(warehouse, case, frame) for frame in frames)
    model, covariates = f"model_of_{new}", ["age", "stage"] * ("covariates" in case.roles)
    warehouse.train(training, name=model, method=case.trained_method, covariates=covariates)
    result = warehouse.predict(model, dataset=new)
    rows = result.samples
    is_ok = (rows["status"] == "ok").to_numpy()
    assert is_ok.mean() > 0.9
    assert result.run_id is not None

    path = warehouse.path.with_name(f"{model}.model")
    warehouse.export_model(model, path)
    warehouse.import_model(path, name=f"imported_{new}")
    frames[0].write_csv(csv := path.with_suffix(".csv"))
    output = run_command(
        warehouse, f"microsql predict imported_{new} {csv} --format csv", with_notes=False
    )
    shared = rows.drop("class", "observed", strict=False)
    from_cli = pl.read_csv(io.StringIO(output), schema_overrides=rows.schema).select(shared.columns)
    assert_frame_equal(from_cli, shared)

    from_sql = warehouse.sql(FROM_SQL, {"model": model, "new": new})
    if case.outcome == "continuous":
        from_sql = from_sql.with_columns(predicted="predicted_value")
    columns = [name for name in shared.columns if name in from_sql.columns]
    assert_frame_equal(from_sql[columns], shared[columns])
    classes = [name[2:] for name in rows.columns if name.startswith("p_")]
    for name in classes:
        probabilities = [row[name] for row in from_sql.filter(is_ok)["probabilities"]]
        assert_allclose(probabilities, rows.filter(is_ok)[f"p_{name}"])

    batches = rows["batch"].fill_null(0).to_numpy() if "batch" in rows.columns else None
    if "batches" in case.roles and "cohorts" not in case.roles:
        assert np.mean(batches > 0) > 0.8
    if (outputs := apply_formula(warehouse, model, frames[0], batches)) is None:
        assert (
            "signature"
            in warehouse.sql("select steps from models where model = ?", [model]).item()[-1]
        )
    elif classes:
        scores, base = (np.array([outputs[name][index] for name in classes]) for index in (0, 1))
        probabilities = base + (1 - base.sum()) * softmax(scores.T, axis=1)
        assert_allclose(probabilities[is_ok], rows.filter(is_ok).select("^p_.*$"), atol=1e-6)
    else:
        [(name, (scores, _))] = outputs.items()
        assert_allclose(scores[is_ok], rows.filter(is_ok)[name], atol=1e-6)


def shuffle_outcomes(dataset, rows):
    """The data set with the outcomes of the samples at `rows` in reverse order."""
    order = np.arange(len(dataset.samples))
    order[rows] = rows[::-1]
    moved = dataset.take(order.tolist())
    columns = {name: moved.sample_annotations[name] for name in dataset.outcome_columns}
    return replace(
        dataset, labels=moved.labels, sample_annotations={**dataset.sample_annotations, **columns}
    )


@for_each_case(max_examples=8)
def test_no_test_outcome_reaches_a_fit(warehouse, case):
    names = [
        ingest_cohort(warehouse, case, simulate_cohort(case, cohort))
        for cohort in range(1 + ("cohorts" in case.roles))
    ]
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        cohorts = {name: load_dataset(connection, name).select_labelled() for name in names}
    dataset, *others = cohorts.values()
    if others:
        dataset = stack_datasets(
            cohorts, np.vstack([one.values for one in cohorts.values()]), GENES
        )
    dataset = with_covariates(dataset, ["age", "stage"] * ("covariates" in case.roles))
    is_tested = dataset.design.units % 3 == 0
    split = Split(np.flatnonzero(~is_tested), np.flatnonzero(is_tested), case.seed)
    options = PipelineOptions(
        "ranks" if others else "full", postprocessing="full", allows_lab_shift=bool(others)
    )

    def predict(version):
        data = get_full_training(version)
        pipeline = build_pipeline(case.trained_method, data, options)
        return fit_splits({0: pipeline}, data, [split])[0].predictions

    original, shuffled = predict(dataset), predict(shuffle_outcomes(dataset, split.test))
    for name, column in vars(original).items():
        np.testing.assert_array_equal(column, vars(shuffled)[name])
    control = predict(shuffle_outcomes(dataset, split.train))
    assert not np.allclose(original.scores, control.scores)
