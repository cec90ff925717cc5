"""Which model should be trained, and is there a small panel that does as well?"""

from typing import Any

from microsql.analyses.base import Analysis, Results, Summary
from microsql.analyses.candidates import DEFAULT_METHOD
from microsql.analyses.context import Evaluation
from microsql.findings import Finding
from microsql.methods.classifiers.own_estimator import OwnEstimator
from microsql.methods.clinical.steps import ClinicalModel
from microsql.methods.resolve import resolve


class Recommendation(Analysis[Evaluation]):
    def finish(self, results: Results) -> Summary:
        if results.is_confounded:
            return Summary({})
        metric = self.context.dataset.outcome.get_metrics()[0].name
        methods, findings = results["method_estimates"], []
        winner = methods.filter("is_winner").row(0, named=True)
        panels = methods.drop_nulls("n_genes").sort(
            "is_smallest_panel", metric, "n_genes", descending=[True, True, False]
        )
        if results.is_credible and len(panels) and len(methods) > 1:
            panel = panels.row(0, named=True)
            values = {"metric": metric, "loss": winner[metric] - panel[metric]}
            values["is_near"] = panel["is_smallest_panel"]
            findings.append(Finding("smallest_panel", values, panel["label"]))
        roles = dict.fromkeys(methods.filter("is_smallest_panel")["method"], "smallest panel")
        for name, role in ({winner["method"]: ""} | roles | {winner["method"]: "winner"}).items():
            # A user's own estimator has no notation, and `train` cannot store it.
            if not isinstance(self.context.methods[name].predictor, OwnEstimator):
                values = {"role": role, "options": self._get_train_options(name)}
                findings.append(Finding("train_command", values))
        return Summary({}, findings)

    def _get_train_options(self, name: str) -> dict[str, Any]:
        """The whole request, so that the model is the one that was evaluated."""
        context, settings = self.context, self.context.settings
        # A method's name leaves out what --set changed.
        method = context.candidates[name]
        return {
            "dataset": context.name,
            "name": "model",
            "method": DEFAULT_METHOD if method.steps == resolve("auto").steps else str(method),
            "genes_in": context.gene_list_path,
            "covariates": ",".join(settings.covariates)
            * isinstance(method.predictor, ClinicalModel),
            "sensitivity": settings.sensitivity,
            "specificity": settings.specificity,
            "seed": context.seed or None,
        }
