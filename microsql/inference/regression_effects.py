"""Unpenalised logistic, Cox and linear regression, for a table of effects."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome

MAX_STANDARD_ERROR = 10.0
"""Of a log ratio per standard deviation. A larger one is that of an infinite estimate."""
ALIAS_TOLERANCE = 1e-7


class Effects(NamedTuple):
    """Each has an entry for each column of the design, which is NaN if it is not estimable."""

    coefficients: Floats
    standard_errors: Floats
    proportionality_p_values: Floats
    """Of Grambsch and Therneau's test on the ranks of the event times; NaN unless survival."""


def estimate_effects(outcome: Outcome, design: Floats) -> Effects:
    """Regress `outcome` on `design` (n, terms). Classes must be coded 0 and 1.

    A column that earlier ones determine, or that separates the outcome, is not estimable.
    """
    effects, scales = np.full((3, design.shape[1]), np.nan), design.std(axis=0)
    x = (design - design.mean(axis=0)) / np.where(np.ptp(design, axis=0) > 0, scales, np.inf)
    columns: list[int] = []
    for column in range(x.shape[1]):
        if np.linalg.matrix_rank(x[:, [*columns, column]], ALIAS_TOLERANCE) > len(columns):
            columns.append(column)
    is_survival = isinstance(outcome, SurvivalOutcome)
    varies = outcome.event.any() if isinstance(outcome, SurvivalOutcome) else np.ptp(outcome.levels)
    if not (varies and 0 < len(columns) < len(x) - 1):
        return Effects(*effects)
    model = _create_model(outcome, x[:, columns])
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            fit = model.fit()
            # The intercept of a logistic or linear model is the last coefficient.
            effects[:2, columns] = fit.params[: len(columns)], fit.bse[: len(columns)]
            if is_survival:
                effects[2, columns] = _test_proportional_hazards(fit)
        except np.linalg.LinAlgError:
            effects[:] = np.nan
    if outcome.kind != "continuous":
        effects[:, ~(effects[1] < MAX_STANDARD_ERROR)] = np.nan
    effects[:2, columns] /= scales[columns]
    return Effects(*effects)


def _create_model(outcome: Outcome, x: Floats) -> Any:
    if isinstance(outcome, SurvivalOutcome):
        from statsmodels.duration.hazard_regression import PHReg

        return PHReg(outcome.time, x, outcome.event, strata=outcome.cohorts, ties="breslow")
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    x = np.column_stack([x, np.ones(len(x))])
    if isinstance(outcome, ContinuousOutcome):
        return GLM(outcome.values, x)
    return GLM(outcome.strata, x, Binomial())


def _test_proportional_hazards(fit: Any) -> Floats:
    """Whether each term's scaled Schoenfeld residuals have a trend in time."""
    from scipy.special import chdtrc
    from scipy.stats import rankdata

    is_event, covariance = fit.model.status == 1, fit.cov_params()
    ranks = rankdata(fit.model.endog[is_event])
    ranks -= ranks.mean()
    trends = ranks @ fit.schoenfeld_residuals[is_event] @ covariance
    return chdtrc(1, len(ranks) * trends**2 / (np.diag(covariance) * (ranks @ ranks)))
