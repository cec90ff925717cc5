"""The analysis of a `panel` method that the user named, in `evaluate` and in `validate`."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.candidates import DEFAULT_METHOD
from microsql.analyses.cohorts.context import Validation
from microsql.analyses.cohorts.transfer import find_confounded_cohorts
from microsql.analyses.context import Evaluation
from microsql.analyses.panels.composition import (
    SUBSAMPLE_COUNT,
    partition_units,
    tabulate_genes,
    tabulate_substitutes,
)
from microsql.analyses.panels.effects import tabulate_effects
from microsql.analyses.panels.size_curve import (
    FULL_MODEL,
    score_sizes,
    select_size,
    summarize_sizes,
)
from microsql.analyses.task import Rows, concatenate_rows
from microsql.arrays import Ints
from microsql.data.dataset import Dataset
from microsql.errors import SettingError
from microsql.findings import Finding
from microsql.inference.intervals import get_interval
from microsql.inference.score_comparison import Z_QUANTILE
from microsql.messages.numbers import METRIC_LABELS
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Subset, Training
from microsql.methods.panel.step import Panel
from microsql.resampling.engine import get_full_training
from microsql.resampling.splitters.folds import make_inner_splits
from microsql.resampling.splitters.split import Split

JACKKNIFE_BLOCK_COUNT = 10
STABLE_FREQUENCY = 0.5
SECONDS_PER_VALUE = 3e-9

Context = TypeVar("Context", Evaluation, Validation)


class PanelDesign(Analysis[Context]):
    """It is of the first such method. A subclass says which samples and splits it uses."""

    @property
    @abstractmethod
    def dataset(self) -> Dataset: ...

    @property
    @abstractmethod
    def options(self) -> PipelineOptions: ...

    @property
    @abstractmethod
    def splits(self) -> Sequence[Split]: ...

    @abstractmethod
    def get_inner_splits(self, split: Split) -> Sequence[Split]: ...

    @abstractmethod
    def is_confounded(self, results: Results) -> bool: ...

    @property
    def applies(self) -> bool:
        return self.method is not None

    @property
    def method(self) -> str | None:
        methods = self.context.methods.items()
        return next((name for name, one in methods if isinstance(one.predictor, Panel)), None)

    @property
    def data(self) -> Subset:
        return get_full_training(self.dataset)

    @cached_property
    def panel(self) -> Panel:
        panel = self._build(self.context.methods[self.method or ""]).predictor
        assert isinstance(panel, Panel)
        return panel

    def get_blocks(self, split: Split) -> Ints | None:
        """The jackknife block of each test sample, if the folds are too few to give a variance."""
        return None

    def plan(self) -> Mapping[str, Work]:
        self.panel.get_constraints(self.data)
        seconds = 0.003 + SECONDS_PER_VALUE * self.dataset.values.size
        return {
            "sizes": Work(len(self.splits), 40 * seconds),
            "genes": Work(1, SUBSAMPLE_COUNT * seconds),
        }

    def compute(self, part: str, items: range) -> Rows:
        if part == "genes":
            rows = self.describe_genes(
                Training(self.data.source, self.data.samples, seed=self.context.seed)
            )
        else:
            pipelines = self._build_pipelines()
            rows = concatenate_rows(*(self._score_fold(pipelines, index) for index in items))
        return {
            name: one.with_columns(method=pl.lit(self.method))
            for name, one in rows.items()
            if len(one)
        }

    def describe_genes(self, training: Training) -> Rows:
        return {
            "panel_genes": tabulate_genes(self.panel, training, self.dataset),
            "panel_substitutes": tabulate_substitutes(self.panel, training, self.dataset),
        }

    def finish(self, results: Results) -> Summary:
        samples, metric = self.dataset.design, self.dataset.outcome.get_ranking_metric()
        test_proportion = float(np.mean([len(split.test) for split in self.splits])) / len(samples)
        test_proportion *= not results["panel_folds"]["block"].max()
        sizes = summarize_sizes(results["panel_folds"], samples, test_proportion)
        if sizes.is_empty() or sizes.filter(model="nested").is_empty():
            return Summary({})
        rows = {row["gene_count"] or row["model"]: row for row in sizes.to_dicts()}
        estimates = {
            key: [row[n] for n in ("estimate", "low", "high")] for key, row in rows.items()
        }
        panels = dict(sizes.filter(model="panel").select("gene_count", "estimate").rows())
        chance, nested = metric.chance or 0, rows["nested"]
        # A few folds give a very wide t interval. A signal that the verdict shows excuses that.
        is_informative = nested["low"] > chance or (
            results.get_row("headlines").get("is_credible", False)
            and nested["estimate"] - Z_QUANTILE * nested["std_error"] > chance
        )
        values: dict[str, Any] = {"metric": metric.name, "nested": estimates["nested"]}
        if self.is_confounded(results):
            findings = [Finding("panel_not_identified", values | {"is_confounded": True})]
        elif not is_informative:
            findings = [Finding("panel_not_identified", values | {"is_confounded": False})]
        else:
            values |= {"gene_count": select_size(panels), "full": estimates.get("full")}
            values["difference"] = get_interval(rows["nested"], "difference")
            findings = [Finding("panel_size", values), *self._find_genes(results)]
        sizes = sizes.drop("std_error").with_columns(
            method=pl.lit(self.method),
            metric=pl.lit(METRIC_LABELS[metric.name]),
            is_identified=pl.lit(findings[0].code == "panel_size"),
        )
        return Summary({"panel_sizes": sizes}, findings)

    def _build(self, method: str | Pipeline) -> Pipeline:
        # Ranking needs no calibration, which would cost a further cross-validation.
        options = replace(self.options, postprocessing="none")
        return build_pipeline(method, self.data, options)

    def _build_pipelines(self) -> dict[int, Pipeline]:
        pipelines = {FULL_MODEL: self._build(DEFAULT_METHOD)}
        constraints = self.panel.get_constraints(self.data)
        forced_count = len(constraints.included) + len(constraints.references)
        available = forced_count + len(np.unique(constraints.gene_codes[constraints.is_eligible]))
        sizes = (self.panel.genes, *self.context.settings.panel_sizes)
        for size in sorted({max(min(size, available), 2) for size in sizes}):
            # A size may be too small for the genes that were forced in.
            with suppress(SettingError):
                pipelines[size] = self._build(Pipeline((), replace(self.panel, genes=size)))
        return pipelines

    def _score_fold(self, pipelines: Mapping[int, Pipeline], index: int) -> Rows:
        split = self.splits[index]
        frame = score_sizes(
            pipelines, self.data, split, self.get_inner_splits(split), self.get_blocks(split)
        )
        return {"panel_folds": frame.with_columns(fold=index)}

    def _find_genes(self, results: Results) -> list[Finding]:
        name = pl.coalesce("symbol", "feature")
        genes = results["panel_genes"].unique("position").sort("position").with_columns(name=name)
        replaceable = set(results["panel_substitutes"]["feature"])
        values = {
            "genes": genes["name"].to_list(),
            "frequencies": genes["frequency"].to_list(),
            "without_substitute": genes.filter(~pl.col("feature").is_in(replaceable))[
                "name"
            ].to_list(),
        }
        findings = [Finding("panel_genes", values, self.method)]
        chosen = genes.filter(role="selected")["frequency"]
        if len(chosen) and (chosen < STABLE_FREQUENCY).all():
            findings.append(Finding("panel_genes_unstable", {"max_frequency": chosen.max()}))
        return findings


class PanelCrossValidation(PanelDesign[Evaluation]):
    """On the folds of `evaluate`."""

    @property
    def applies(self) -> bool:
        return super().applies and not self.context.has_default_methods

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def options(self) -> PipelineOptions:
        return PipelineOptions(prepare=self.context.prepare)

    @property
    def splits(self) -> Sequence[Split]:
        return list(self.context.ranking_folds.values())

    def get_inner_splits(self, split: Split) -> Sequence[Split]:
        return make_inner_splits(self.dataset.design, split, self.context.settings.inner_folds)

    def is_confounded(self, results: Results) -> bool:
        return results.is_confounded


class PanelValidation(PanelDesign[Validation]):
    """With each cohort left out in turn, in the choice of the gene count too."""

    @property
    def applies(self) -> bool:
        return super().applies and self.context.is_pooled

    @property
    def dataset(self) -> Dataset:
        return self.context.pooled

    @property
    def options(self) -> PipelineOptions:
        return self.context.get_options(tuple(self.context.cohorts))

    @property
    def splits(self) -> Sequence[Split]:
        return self._split_by_cohort(np.arange(len(self.dataset.samples)))

    def get_inner_splits(self, split: Split) -> Sequence[Split]:
        if len(self.context.cohorts) > 2:
            return self._split_by_cohort(split.train)
        return make_inner_splits(self.dataset.design, split, self.context.settings.folds)

    def is_confounded(self, results: Results) -> bool:
        return bool(find_confounded_cohorts(results))

    def describe_genes(self, training: Training) -> Rows:
        effects = tabulate_effects(self.panel, training, self.dataset)
        return super().describe_genes(training) | {"panel_effects": effects}

    def get_blocks(self, split: Split) -> Ints:
        rng = np.random.default_rng(split.seed)
        return partition_units(self.dataset.design.take(split.test), JACKKNIFE_BLOCK_COUNT, rng)

    def _split_by_cohort(self, rows: Ints) -> list[Split]:
        """A patient who is in two cohorts is never tested."""
        codes, is_shared = self.dataset.design.cohorts, self.context.is_shared_patient[rows]
        assert codes is not None
        splits = (
            Split(
                rows[codes[rows] != code],
                rows[(codes[rows] == code) & ~is_shared],
                self.context.seed,
            )
            for code in np.unique(codes[rows])
        )
        return [split for split in splits if len(split.test)]
