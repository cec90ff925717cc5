"""Recorded variables that explain the result, or cannot be separated from the outcome.

Every annotation is tested alike. Its name decides only whether it counts as technical, or is the
outcome in another form, for which no adjustment would make sense.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from microsql.arrays import Floats, encode_one_hot
from microsql.checks.gene_tests import (
    CHECK_LEVEL,
    DOMINANT_R_SQUARED,
    PERMUTATION_COUNT,
    GeneTests,
    get_level,
)
from microsql.data.column_profile import profile_column
from microsql.data.column_roles import get_role, restates_outcome
from microsql.data.ranks import rank_rows
from microsql.findings import SIGNIFICANCE, Finding
from microsql.inference.association import Association, measure_association
from microsql.inference.basis_expansion import build_spline_design
from microsql.inference.signal_test import get_contrasts
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome

MAX_JOINT_VARIABLE_COUNT = 4


@dataclass(eq=False)
class Variable:
    """An annotation, read as a category or as a number."""

    tests: GeneTests
    name: str
    values: Floats
    """(n,): numbers or level codes, with NaN where it is missing."""
    level_count: int
    """0 for a number."""
    is_order: bool = False

    @property
    def is_technical(self) -> bool:
        return get_role(self.name) == "technical"

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def association(self) -> Association:
        samples, values = self.tests.samples.take(self.rows), self.values[self.rows]
        designs = [build_spline_design(values[:, None], [self.level_count])]
        designs += [] if self.level_count else [rank_rows(values[None]).T]
        found = [measure_association(design, samples, PERMUTATION_COUNT) for design in designs]
        return max(found, key=lambda association: association.z_score)

    @cached_property
    def p_value(self) -> float:
        """Of the genes against this variable, given the outcome."""
        samples, values = self.tests.samples.take(self.rows), self.values[self.rows]
        # Of a category's contrasts, only the one that follows the outcome can confound it.
        target = np.full(len(self.values), np.nan)
        target[self.rows] = self.association.variate.round(9) if self.level_count else values
        class_count = samples.n_classes if samples.outcome.kind == "class" else 0
        given = np.full((len(target), 1), np.nan)
        given[self.rows, 0] = samples.y if class_count else get_contrasts(samples.outcome)[:, 0]
        samples = replace(self.tests.samples, covariates=given, n_levels=(class_count,))
        return self.tests.test_genes(
            replace(samples, outcome=ContinuousOutcome(target)), CHECK_LEVEL
        )

    def build_finding(self, code: str, **values: object) -> Finding:
        common = {"r_squared": self.association.r_squared, "is_cause": self.is_technical}
        return Finding(code, common | values, self.name)


def check_batches(tests: GeneTests) -> Iterator[Finding]:
    """Batches are corrected for and permuted within, which fails if they determine the outcome."""
    samples = tests.samples
    if (batches := samples.cohorts if samples.batches is None else samples.batches) is None:
        return
    samples = replace(samples, batches=None, cohorts=None)
    association = measure_association(encode_one_hot(batches), samples, PERMUTATION_COUNT)
    classes = _find_disjoint_classes(tests, batches.astype(float))
    if classes or (_is_dominant(association) and not tests.has_signal_within_batches):
        annotations = tests.dataset.sample_annotations
        names = [name for name, cells in annotations.items() if cells == tests.dataset.batches]
        values = {"r_squared": association.r_squared, "is_cause": True, "classes": classes}
        yield Finding("inseparable_batch", values, names[0] if names else None)


def check_annotations(tests: GeneTests, *, beats_chance: bool) -> Iterator[Finding]:
    """Test the genes against the outcome given each variable that is associated with it."""
    variables = [v for v in _read_variables(tests) if _is_associated(v.association)]
    cleared = []
    for variable in sorted(variables, key=lambda v: -v.association.z_score):
        if not beats_chance:
            if variable.is_technical and _is_dominant(variable.association):
                yield variable.build_finding("inseparable_annotation")
        elif restates_outcome(variable.name):
            yield Finding("associated_variables", {"names": [variable.name]})
        elif finding := _check_variable(variable):
            yield finding
        else:
            cleared.append(variable)
    explaining, p_value = _find_joint_explanation(cleared[:MAX_JOINT_VARIABLE_COUNT])
    for variable in cleared:
        if variable in explaining:
            yield variable.build_finding(
                "explained_by_annotation",
                p_value=p_value,
                variable_p_value=variable.p_value,
                others=[other.name for other in explaining if other is not variable],
                is_cause=all(other.is_technical for other in explaining),
            )
        elif variable.association.p_value > CHECK_LEVEL:
            continue
        elif variable.is_technical and variable.p_value <= CHECK_LEVEL:
            values = {"variable_p_value": variable.p_value, "is_cause": False}
            yield variable.build_finding("partial_confounding", **values)
        else:
            yield Finding("associated_variables", {"names": [variable.name]})


def check_censoring(tests: GeneTests) -> Iterator[Finding]:
    """Censored samples have no class at a horizon, so genes that predict censoring predict it."""
    if censored_count := len(tests.dataset.censored_rows):
        survival = tests.samples.outcome
        assert isinstance(survival, SurvivalOutcome)
        samples = replace(tests.samples, outcome=replace(survival, event=1 - survival.event))
        if (p_value := tests.test_genes(samples, CHECK_LEVEL)) <= CHECK_LEVEL:
            yield Finding("predicted_censoring", {"count": censored_count, "p_value": p_value})


def _read_variables(tests: GeneTests) -> Iterator[Variable]:
    """Numbers that repeat may be codes or days of processing, and are read as they fit best."""
    dataset = tests.dataset
    annotations = dataset.annotations_beside_follow_up
    copies = [name for name, cells in annotations.items() if cells == dataset.labels]
    for name, cells in annotations.items():
        # The only copy of the labels is their source.
        if name in copies and (copies == [name] or get_role(name) != "technical"):
            continue
        # Permutations respect batches and groups already.
        if cells == dataset.batches or (dataset.groups and get_role(name) == "patient"):
            continue
        if (profile := profile_column(cells)).kind == "id":
            continue
        # Beside a single value, an empty cell is the other level.
        values = 1.0 * np.isnan(profile.values) if profile.kind == "constant" else profile.values
        is_known = ~np.isnan(values)
        levels = np.unique(values[is_known])
        readings = []
        if profile.kind != "category" and len(levels) > 2:
            readings.append(Variable(tests, name, values, 0, profile.kind == "order"))
        if len(levels) > 1 and (profile.kind == "category" or len(levels) <= is_known.sum() / 2):
            codes = np.where(is_known, levels.searchsorted(values), np.nan)
            readings.append(Variable(tests, name, codes, len(levels)))
        if readings:
            yield max(readings, key=lambda reading: reading.association.z_score)


def _check_variable(variable: Variable) -> Finding | None:
    p_value, is_cleared = _test_given([variable])
    if not is_cleared and variable.p_value <= min(p_value, SIGNIFICANCE):
        values = {"p_value": p_value, "variable_p_value": variable.p_value}
        return variable.build_finding("explained_by_annotation", **values)
    # Samples and patients are often numbered by their class.
    if not variable.is_technical and (variable.is_order or get_role(variable.name) == "patient"):
        return None
    if not is_cleared and _is_dominant(variable.association):
        return variable.build_finding("inseparable_annotation")
    classes = variable.level_count and _find_disjoint_classes(variable.tests, variable.values)
    return variable.build_finding("inseparable_annotation", classes=classes) if classes else None


def _test_given(variables: Sequence[Variable]) -> tuple[float, bool]:
    """The p-value of the genes against the outcome given `variables`, and whether it suffices."""
    tests = variables[0].tests
    # A variable cannot account for samples that lack it, if those are the majority.
    columns = [
        v.values if 2 * len(v.rows) > len(v.values) else np.nan_to_num(v.values) for v in variables
    ]
    level_counts = tuple(variable.level_count for variable in variables)
    samples = replace(tests.samples, covariates=np.column_stack(columns), n_levels=level_counts)
    level = get_level(sum(variable.association.r_squared for variable in variables))
    p_value = tests.test_genes(samples, level)
    return p_value, p_value <= level


def _find_joint_explanation(variables: Sequence[Variable]) -> tuple[list[Variable], float]:
    """Variables that the genes follow, and that explain the result together but not alone."""
    if len(variables) > 1 and not _test_given(variables)[1]:
        followed = [variable for variable in variables if variable.p_value <= CHECK_LEVEL]
        for subset in ([variable for variable in followed if variable.is_technical], followed):
            if len(subset) > 1 and not (result := _test_given(subset))[1]:
                return subset, result[0]
    return [], 0.0


def _find_disjoint_classes(tests: GeneTests, codes: Floats) -> list[str]:
    """Two of three or more classes that have no level in common, by more than chance."""
    from scipy.special import chdtrc

    samples, is_known = tests.samples, ~np.isnan(codes)
    pairs = list(combinations(range(samples.outcome.n_outputs), 2))
    for pair in pairs if len(pairs) > 1 else ():
        first, second = (set(codes[is_known & (samples.y == k)]) for k in pair)
        # For such a table, the chi-squared statistic is the number of observations.
        unit_count = len(set(samples.units[is_known & np.isin(samples.y, pair)]))
        p_value = chdtrc(len(first) + len(second) - 1, unit_count)
        if first and second and first.isdisjoint(second) and p_value < CHECK_LEVEL / len(pairs):
            return [tests.dataset.classes[k] for k in pair]
    return []


def _is_associated(association: Association) -> bool:
    """In a very small study, not even a perfect association is significant."""
    return association.p_value <= SIGNIFICANCE or bool(np.isclose(association.r_squared, 1))


def _is_dominant(association: Association) -> bool:
    return _is_associated(association) and association.r_squared >= DOMINANT_R_SQUARED
