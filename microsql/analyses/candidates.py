"""The methods that `evaluate` compares."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from microsql.data.dataset import Dataset
from microsql.errors import SettingError
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.panel.step import Panel
from microsql.methods.preparation.debatch import Debatch
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.preparation.standardize import Standardize
from microsql.methods.selectors.fisher import Fisher

DEFAULT_METHOD = "auto"
DEFAULT_METHODS = (DEFAULT_METHOD, "enet", "forest", "panel", "nsc", "plog(ridge=1)")
DEFAULT_PANEL_SIZES = range(2, 26)
"""At these gene counts `panel` did as well as the classifiers on the best genes by Fisher score."""
MIN_PANEL_FEATURE_COUNT = 100
CLASSIFIER_LABELS = {
    "nsc": "shrunken centroids",
    "plog(ridge=1)": "logistic regression",
    "linsvm": "linear SVM",
    "knn": "kNN",
}


def list_candidates(
    methods: Mapping[str, Pipeline],
    gene_counts: Sequence[int],
    prepare: Prepare,
    *,
    is_default: bool = False,
) -> dict[str, Pipeline]:
    """A classifier on its own is tried at each gene count, and so is the default list's `panel`.

    The order is that of preference in a tie: whole pipelines as given, then the fewest genes.
    """
    panel = methods["panel"].predictor if is_default else None
    candidates: dict[str, tuple[Pipeline, int | None]] = {
        name: (one, None)
        for name, one in methods.items()
        if not one.needs_panel and one.predictor is not panel
    }
    for count in sorted(set(gene_counts)):
        if isinstance(panel, Panel) and count in DEFAULT_PANEL_SIZES:
            # The count may be too small for genes that --set forced in.
            with suppress(SettingError):
                candidates[f"panel(genes={count})"] = (
                    Pipeline((), replace(panel, genes=count)),
                    None,
                )
        candidates |= {
            f"{prepare}+fisher({count})+standardize+{name}".replace("'", ""): (one, count)
            for name, one in methods.items()
            if one.needs_panel
        }
    return {
        name: build_pipeline(one, None, PipelineOptions(prepare=prepare, gene_count=count))
        for name, (one, count) in candidates.items()
    }


def select_default_candidates(
    candidates: Mapping[str, Pipeline], dataset: Dataset, *, has_gene_list: bool
) -> dict[str, Pipeline]:
    """Those that support the outcome. At a gene count, it is either `panel` or the classifiers.

    `panel` removes no batch effect, and a short list may lack the reference genes that it needs.
    """
    supported = {name: one for name, one in candidates.items() if one.supports(dataset.outcome)}
    is_whole = len(dataset.features) >= MIN_PANEL_FEATURE_COUNT and not has_gene_list
    panels = {name for name, one in supported.items() if isinstance(one.predictor, Panel)}
    if not (dataset.classes and is_whole) or dataset.design.has_batches:
        return {name: one for name, one in supported.items() if name not in panels}
    sizes = {get_panel_size(supported[name]) for name in panels}
    return {
        n: one for n, one in supported.items() if n in panels or get_panel_size(one) not in sizes
    }


def get_panel_size(pipeline: Pipeline) -> int | None:
    """The gene count of a `panel`, or of a classifier as `list_candidates` completes it."""
    match [step for step in pipeline.steps if step != Debatch()]:
        case (Prepare(), Fisher(genes), Standardize(), _) | (Panel(genes),):
            return genes
    return None


def drop_equivalent_panels(methods: Mapping[str, Pipeline], n_features: int) -> dict[str, Pipeline]:
    """Of the gene counts that keep every feature, only the first is worth running."""
    kept: dict[object, str] = {}
    for name, pipeline in methods.items():
        keeps_all = (get_panel_size(pipeline) or 0) >= n_features
        kept.setdefault((pipeline.steps[0], pipeline.predictor) if keeps_all else name, name)
    return {name: methods[name] for name in kept.values()}


def get_family_label(name: str, pipeline: Pipeline) -> str:
    """A method's label without its gene count."""
    if get_panel_size(pipeline) is None:
        return name
    if isinstance(pipeline.predictor, Panel):
        return re.sub(r"genes=\d+(, )?", "", str(pipeline.predictor)).removesuffix("()")
    classifier = name.rpartition("standardize+")[2]
    return CLASSIFIER_LABELS.get(classifier, classifier)
