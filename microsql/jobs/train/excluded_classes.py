"""The classes that a data set holds and a model is not trained on, as after `relabel --drop`."""

from collections import defaultdict

from microsql.arrays import Floats
from microsql.data.dataset import Dataset


def find_excluded_classes(whole: Dataset, training: Dataset) -> list[Floats]:
    """The values (m, features) of each class of `whole` that `training`, a part of it, lacks.

    A dropped class has no label, but is still in the annotation that the labels were read from.
    """
    labels = dict(zip(training.samples, training.labels, strict=True))
    rows = defaultdict(set)
    for cells in (whole.labels, *whole.sample_annotations.values()) if training.classes else ():
        pairs = list(zip(whole.samples, cells, strict=True))
        if all(labels.get(sample, cell) == cell for sample, cell in pairs):
            for row, (_, cell) in enumerate(pairs):
                if cell is not None and cell not in training.classes:
                    rows[cell].add(row)
    return [whole.values[sorted(one)] for one in rows.values()]
