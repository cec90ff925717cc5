"""The batches' means where samples share patients, by generalised least squares.

Plain means take up part of each patient's own level. Where patients straddle batches, that error
is in the test samples and in the training set's class difference alike, and noise beats chance.
"""

import numpy as np

from microsql.arrays import Floats, Ints, encode_one_hot

MIN_RATIO, MAX_RATIO = 1e-6, 30.0


def compute_mean_weights(x: Floats, batches: Ints, groups: Ints) -> tuple[Floats, Floats]:
    """The weights (batches, n) that give the batches' means, and those means' covariance.

    The covariance is a multiple of one sample's variance. `x` needs only a sample of the genes.
    """
    members, patients = encode_one_hot(batches), np.unique(groups, return_inverse=True)[1]
    ratio = _estimate_variance_ratio(x, members, patients)
    sizes = np.bincount(patients)[patients, None]
    weighted = members - _sum_by_patient(members, patients) / (sizes + 1 / ratio)
    covariance = np.linalg.inv(weighted.T @ members)
    return covariance @ weighted.T, covariance / (1 + ratio)


def _estimate_variance_ratio(x: Floats, members: Floats, patients: Ints) -> float:
    """The variance between patients over that within one: the mean over genes of Henderson's
    third estimate. Each gene's own would be too noisy."""
    n, batch_count = members.shape
    sizes, averaging = np.bincount(patients)[patients, None], members / members.sum(axis=0)
    totals = np.square(x - members @ (averaging.T @ x)).sum(axis=0)
    z, design = (m - _sum_by_patient(m, patients) / sizes for m in (x, members))
    basis, lengths, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, lengths > 1e-8]
    residuals = np.square(z - basis @ (basis.T @ z)).sum(axis=0)
    within_df = n - (patients.max() + 1) - basis.shape[1]
    between_df, varies = n - batch_count - within_df, residuals > 1e-10 * totals
    if between_df < 1 or within_df < 3 or not varies.any():
        return MIN_RATIO
    # Two degrees of freedom fewer make the reciprocal of a variance unbiased.
    scaled = (totals[varies] / residuals[varies] - 1) * (within_df - 2)
    trace = n - np.vdot(_sum_by_patient(members, patients), averaging)
    return max(float(np.minimum((scaled - between_df) / trace, MAX_RATIO).mean()), MIN_RATIO)


def _sum_by_patient(x: Floats, patients: Ints) -> Floats:
    """For each row, the sum of its patient's rows."""
    starts = np.append(0, np.bincount(patients).cumsum()[:-1])
    return np.add.reduceat(x[np.argsort(patients, kind="stable")], starts)[patients]
