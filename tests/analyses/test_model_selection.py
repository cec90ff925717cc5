import numpy as np

from microsql.analyses.model_selection import find_best
from microsql.data.samples import Samples

SAMPLES = Samples.from_classes(np.arange(100) % 2, 2)


def test_auto_is_kept_unless_it_is_clearly_beaten():
    assert find_best(["auto", "forest"], np.array([0.7, 0.78]), SAMPLES) == 0
    assert find_best(["auto", "forest"], np.array([0.55, 0.9]), SAMPLES) == 1
    assert find_best(["enet", "forest"], np.array([0.7, 0.71]), SAMPLES) == 1
