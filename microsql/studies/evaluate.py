"""`evaluate`: is there a signal, which method and genes, and how many more samples?"""

from collections.abc import Mapping
from typing import Any, cast

from microsql.analyses.added_value import AddedValue
from microsql.analyses.candidates import DEFAULT_METHODS, list_candidates, select_default_candidates
from microsql.analyses.clinical_tables.analysis import ClinicalTables
from microsql.analyses.context import Evaluation
from microsql.analyses.cross_validation import CrossValidation
from microsql.analyses.decision_thresholds import DecisionThresholds
from microsql.analyses.differential_expression import DifferentialExpression
from microsql.analyses.gene_set_enrichment import GeneSetEnrichment
from microsql.analyses.gene_stability import GeneStability
from microsql.analyses.headline import Headline
from microsql.analyses.learning_curve import LearningCurve
from microsql.analyses.listed_genes import restrict_to_lists
from microsql.analyses.model_selection import ModelSelection
from microsql.analyses.near_neighbours import NearNeighbours
from microsql.analyses.panels.analysis import PanelCrossValidation
from microsql.analyses.permutation_test import PermutationTest
from microsql.analyses.prognosis import Prognosis
from microsql.analyses.published_signatures import SignaturesInFolds, load_signatures
from microsql.analyses.random_signatures import RandomSignatures
from microsql.analyses.recommendation import Recommendation
from microsql.analyses.sample_structure import SampleStructure
from microsql.analyses.settings import EvaluateSettings
from microsql.analyses.survival_calibration import SurvivalCalibration
from microsql.data.covariates import with_covariates
from microsql.data.dataset import Dataset
from microsql.methods.naming import Methods, index_methods_by_name
from microsql.methods.preparation.prepare import Prepare
from microsql.studies.composed import ComposedStudy


class EvaluateStudy(ComposedStudy):
    name = "evaluate"
    summary = "evaluate"
    default_settings = EvaluateSettings()
    default_methods = DEFAULT_METHODS
    analyses = (
        CrossValidation,
        ModelSelection,
        PermutationTest,
        NearNeighbours,
        Headline,
        SignaturesInFolds,
        RandomSignatures,
        AddedValue,
        Prognosis,
        SurvivalCalibration,
        DecisionThresholds,
        ClinicalTables,
        DifferentialExpression,
        GeneStability,
        PanelCrossValidation,
        GeneSetEnrichment,
        SampleStructure,
        LearningCurve,
        Recommendation,
    )

    def __init__(
        self, methods: Methods = (), changes: Mapping[str, object] = {}, seed: int = 0
    ) -> None:
        super().__init__(methods, changes, seed)
        self.has_default_methods = not index_methods_by_name(methods)
        self.prepare = Prepare(cast(Any, changes.get("prepare.scale", Prepare.scale)))
        self.methods = list_candidates(
            self.methods, self.settings.genes, self.prepare, is_default=self.has_default_methods
        )

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"auc": "none" if self.settings.leave_one_out else "per fold"}

    def take_inputs(self, datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
        self.contexts = {name: self.create_context(name, one) for name, one in datasets.items()}
        used = {name for context in self.contexts.values() for name in context.candidates}
        self.methods = {name: method for name, method in self.methods.items() if name in used}
        return {name: context.dataset for name, context in self.contexts.items()}

    def create_context(self, name: str, dataset: Dataset) -> Evaluation:
        """`dataset` has the usable samples. Of the default methods, those for its outcome run."""
        usable = all_genes = with_covariates(dataset, self.settings.covariates)
        file = self.gene_files.get("genes_in")
        if lists := file.parse_lists(all_genes.genes) if file else {}:
            usable = restrict_to_lists(all_genes, lists, self.prepare)
        candidates, signature_file = self.methods, self.gene_files.get("signatures")
        if self.has_default_methods:
            candidates = select_default_candidates(candidates, usable, has_gene_list=bool(lists))
        return Evaluation(
            *(name, usable.drop_censored(), usable, all_genes, candidates, self.settings),
            *(self.seed, self.prepare, lists, self.gene_list_path or None),
            gene_set_file=self.gene_files.get("gene_sets"),
            signatures=load_signatures(signature_file, [dataset]) if signature_file else (),
            has_default_methods=self.has_default_methods,
        )
