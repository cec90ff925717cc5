import numpy as np
from numpy.testing import assert_allclose

from microsql.kernels.classifiers.calibration import calibrate
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.subsets import Training
from microsql.models.calibration import fit_with_postprocessors
from microsql.outcomes.softmax import softmax
from tests.support import simulate_dataset


def test_it_recovers_the_probabilities_behind_stretched_and_shifted_scores():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (5000, 3)) + np.array([1, 0, -1])
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    scores = 40 * logits + [7, -30, 0]
    slope, offsets = calibrate(scores, y)
    assert np.abs(softmax(slope * scores + offsets) - softmax(logits)).max() < 0.05


def test_constant_scores_give_the_class_shares():
    slope, offsets = calibrate(np.ones((40, 2)), np.repeat([0, 1], [30, 10]))
    assert_allclose(softmax(slope + offsets), [0.75, 0.25], atol=0.02)


def confidence(shift, method="fisher(10)+linsvm"):
    train, test = (simulate_dataset((20, 20), 500, shift, seed) for seed in (0, 1))
    pipeline, training = (
        build_pipeline(method, None, PipelineOptions("none")),
        Training.from_arrays(train.values, train.codes, 2),
    )
    fit = fit_with_postprocessors(pipeline, training)
    return pipeline.predict(fit, test.values).probabilities.max(axis=1)


def test_genes_that_fit_noise_give_no_confidence():
    assert confidence(0).mean() < 0.65


def test_separable_classes_give_confidence_but_not_certainty():
    sure = confidence(3)
    assert sure.mean() > 0.9
    assert sure.max() < 0.9999


def test_a_final_fit_with_larger_scores_than_the_inner_fits_gains_no_confidence():
    assert confidence(0, "fisher(37)+lda").mean() < 0.65
