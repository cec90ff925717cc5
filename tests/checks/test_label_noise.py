import numpy as np
import polars as pl

from microsql.checks.label_noise import tabulate_sample_errors
from tests.support import simulate_dataset

DATA = simulate_dataset((30, 30))


def find_mislabelled(margins):
    """`margins` are the log odds of each sample's own class."""
    second = 1 / (1 + np.exp(np.where(DATA.codes, -margins, margins)))
    scores = {
        "sample": DATA.samples,
        "predicted": np.array(DATA.classes)[1 * (second > 0.5)],
        "scores": np.column_stack([1 - second, second]).tolist(),
    }
    return tabulate_sample_errors(pl.DataFrame(scores), DATA).filter("suspect")["sample"].to_list()


def test_samples_in_the_overlap_of_two_classes_are_wrong_but_not_suspect():
    margins = np.random.default_rng(0).normal(1.5, 1.7, 60)
    assert (margins < 0).sum() > 5
    assert find_mislabelled(margins) == []


def test_a_sample_deep_in_the_other_class_is_suspect():
    margins = np.random.default_rng(0).normal(4, 1.2, 60)
    margins[7] = -4
    assert find_mislabelled(margins) == ["s7"]
