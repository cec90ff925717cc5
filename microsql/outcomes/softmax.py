"""From logits to probabilities."""

import numpy as np

from microsql.arrays import Floats


def softmax(logits: Floats) -> Floats:
    """Over the last axis, which has the classes."""
    # Classes go first, because NumPy reduces a short last axis slowly.
    odds = logits.T.copy()
    odds = np.exp(odds - odds.max(axis=0))
    return (odds / odds.sum(axis=0)).T.copy()


def softmax_against_last(logits: Floats) -> Floats:
    """The same, where the last class's logit is zero and has been left out."""
    return softmax(np.concatenate([logits, np.zeros((*logits.shape[:-1], 1))], axis=-1))


def log_probabilities(probabilities: Floats) -> Floats:
    """Logits again, which stay finite where a probability was rounded to zero."""
    return np.log(np.maximum(probabilities, np.finfo(float).tiny))
