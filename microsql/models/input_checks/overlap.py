"""New samples that a model was trained on, which a validation must leave out."""

from collections.abc import Mapping

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.models.input_checks.fingerprints import match_fingerprints
from microsql.models.model import TrainedModel


def match_training_samples(model: TrainedModel, x: Floats) -> Ints:
    """For each row of `x` (m, features), the index of the training sample that it copies, or -1."""
    arrays, values = model.get_part("fingerprints").arrays, model.to_reference_scale(x)
    return match_fingerprints(model.reference, arrays, values, is_ranked=model.is_portable)


def find_seen_samples(
    model: TrainedModel, dataset: Dataset, x: Floats, same_patients: Mapping[int, str]
) -> dict[int, str]:
    """By row of `dataset`, the id of the training sample that it copies or shares a patient with.

    `x` has its values in the model's order, and `same_patients` the matches found in other ways.
    """
    matches, names = match_training_samples(model, x), model.description.samples
    copies = {
        row: names[matches[row]] if names else dataset.samples[row]
        for row in np.flatnonzero(matches >= 0).tolist()
    }
    return dict(sorted({**same_patients, **copies}.items()))
