"""Fusing whole methods by a sum, a vote or a weighted sum of their scores."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats, Ints
from microsql.errors import SettingError
from microsql.methods.classifiers.kernel_machines.gram_svms import GramSvms
from microsql.methods.core.fit import Fit
from microsql.methods.core.notation import Defaults
from microsql.methods.core.pipeline import Composite, Pipeline
from microsql.methods.core.registry import register
from microsql.methods.core.scores import combine_votes, compute_root_mean_square, sum_within_vote
from microsql.methods.core.steps import Step
from microsql.methods.core.subsets import Subset, Training, Trial
from microsql.methods.ensembles.shipped import get_choices
from microsql.methods.resolve import resolve
from microsql.settings import NonNegative

Methods = Annotated[tuple[str, ...], Meta(min_length=1, max_length=50)]
FUS_MEMBERS = ("fi", "npe", "tw")
WF_MEMBERS = (*FUS_MEMBERS, "lp5")


@dataclass(frozen=True)
class Fusion(Composite):
    """Each member's scores are divided by their root mean square on the training samples."""

    members: Methods = FUS_MEMBERS

    def __post_init__(self) -> None:
        _parse_members(self.members)

    @property
    def pipelines(self) -> tuple[Pipeline, ...]:
        return _parse_members(self.members)

    def with_member_defaults(self, defaults: Defaults) -> Step:
        changed = tuple(resolve(member, defaults) for member in self.members)
        return (
            self if changed == self.pipelines else replace(self, members=tuple(map(str, changed)))
        )

    def get_member_weights(self, training: Training) -> Floats:
        return np.ones(len(self.pipelines))

    def fuse(self, member_scores: Floats, summed: Floats) -> Floats:
        return summed

    def fit(self, training: Training) -> Fit:
        return self._assemble(
            training, {i: member.fit(training) for i, member in self._list_active_members(training)}
        )

    def fit_and_score(self, trial: Trial) -> tuple[Fit, Floats]:
        results = {
            i: member.fit_and_score(trial)
            for i, member in self._list_active_members(trial.training)
        }
        fit = self._assemble(
            trial.training, {i: member_fit for i, (member_fit, _) in results.items()}
        )
        return fit, self._combine(fit, {i: scores for i, (_, scores) in results.items()})

    def score(self, fit: Fit, x: Floats) -> Floats:
        return self.score_of(fit, Subset.from_unlabelled(x))

    def score_of(self, fit: Fit, subset: Subset) -> Floats:
        members = self._list_fitted_members(fit)
        return self._combine(
            fit, {i: member.score(member_fit, subset) for i, member, member_fit in members}
        )

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        read = [
            member.get_input_columns(member_fit, n_genes)
            for _, member, member_fit in self._list_fitted_members(fit)
        ]
        return np.array(list(dict.fromkeys(np.concatenate(read))))

    def _list_fitted_members(self, fit: Fit) -> list[tuple[int, Pipeline, Fit]]:
        used = np.flatnonzero(fit["weights"]).tolist()
        return [(i, self.pipelines[i], fit.get_part(f"member{i}")) for i in used]

    def _list_active_members(self, training: Training) -> list[tuple[int, Pipeline]]:
        weights = self.get_member_weights(training)
        return [(i, member) for i, member in enumerate(self.pipelines) if weights[i]]

    def _assemble(self, training: Training, fits: dict[int, Fit]) -> Fit:
        weights = self.get_member_weights(training)
        sizes = np.ones(len(weights))
        for i, fit in fits.items():
            member = self.pipelines[i]
            if isinstance(member.predictor, GramSvms):
                sizes[i] = fit.get_part("classifier")["score_rms"]
            else:
                scores = member.score(member.fit(training), training)
                sizes[i] = compute_root_mean_square(self._center_scores(i, scores))
        parts = {f"member{i}": fit for i, fit in fits.items()}
        return Fit({"weights": weights / weights.sum(), "member_rms": sizes}, parts=parts)

    def _combine(self, fit: Fit, scores: dict[int, Floats]) -> Floats:
        factors = fit["weights"] / fit["member_rms"]
        summed = np.sum([factors[i] * self._center_scores(i, scores[i]) for i in scores], axis=0)
        return self.fuse(np.array(list(scores.values())), summed)

    def _center_scores(self, i: int, scores: Floats) -> Floats:
        """An SVM's scores have a sign. Others, such as distances, are centred to get one."""
        graded = self.pipelines[i].predictor.to_ranking_scores(scores)
        if isinstance(self.pipelines[i].predictor, GramSvms):
            return graded
        return graded - graded.mean(axis=1, keepdims=True)


@register("sum_rule")
@dataclass(frozen=True)
class SumRule(Fusion):
    """The sum of the scores of the `members`, with equal weights unless `weights` are given."""

    weights: tuple[NonNegative, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights and (len(self.weights) != len(self.members) or not any(self.weights)):
            raise SettingError(
                f"sum_rule needs a weight for each of its {len(self.members)} members, and not "
                f"all of them 0, but has {list(self.weights)}."
            )

    def get_member_weights(self, training: Training) -> Floats:
        return np.array(self.weights) if self.weights else super().get_member_weights(training)


@register("vote")
@dataclass(frozen=True)
class Vote(Fusion):
    """The majority vote of the `members`. The sum rule breaks ties, and ranks for the AUC."""

    def fuse(self, member_scores: Floats, summed: Floats) -> Floats:
        return combine_votes(member_scores, summed)

    def to_ranking_scores(self, scores: Floats) -> Floats:
        return sum_within_vote(scores)


@register("weighted_fusion")
@dataclass(frozen=True)
class WeightedFusion(Fusion):
    """The sum of fi, npe, tw and lp5, with shipped weights that were chosen on other data."""

    members: Annotated[tuple[str, ...], Meta(min_length=4, max_length=4)] = WF_MEMBERS

    def get_member_weights(self, training: Training) -> Floats:
        return np.array(get_choices(training).wf)


@cache
def _parse_members(members: tuple[str, ...]) -> tuple[Pipeline, ...]:
    return tuple(map(resolve, members))
