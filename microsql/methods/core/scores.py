"""One-versus-rest targets, and the rules that fuse members' scores (members, samples, classes)."""

import numpy as np

from microsql.arrays import Floats
from microsql.methods.core.subsets import Training


def build_signed_targets(training: Training) -> Floats:
    """A row of +1 and -1 for each class against the rest; two classes need only the second's."""
    classes = np.arange(training.n_classes == 2, training.n_classes)
    return np.where(training.y == classes[:, None], 1.0, -1.0)


def expand_class_scores(scores: Floats, n_classes: int) -> Floats:
    """From a last axis that follows `build_signed_targets` to one that has every class."""
    return np.concatenate([-scores, scores], axis=-1) if n_classes == 2 else scores


def compute_root_mean_square(scores: Floats) -> Floats:
    """Over the last two axes. It is a divisor, so scores that are all zero give 1."""
    size = np.sqrt(np.mean(np.square(scores), axis=(-2, -1)))
    return np.where(size == 0, 1.0, size)


def combine_votes(deciding: Floats, summed: Floats) -> Floats:
    """Each class's votes, plus the sum-rule score squeezed to under half a vote to break ties."""
    votes = (deciding == deciding.max(axis=2, keepdims=True)).sum(axis=0)
    return votes + summed / (1 + np.abs(summed)) / 2


def sum_within_vote(scores: Floats) -> Floats:
    """The sum-rule score that `combine_votes` was given."""
    squeezed = np.clip(2 * (scores - np.round(scores)), np.nextafter(-1, 0), np.nextafter(1, 0))
    return squeezed / (1 - np.abs(squeezed))
