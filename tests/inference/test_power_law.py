import numpy as np
import pytest

from microsql.inference.power_law import CurvePoints, predict_curve, summarize_curve

SIZES = np.array([15.0, 22, 30, 42, 55, 70, 87])


def compute_law(n):
    return 0.92 - 1.5 * n**-0.6


def predict_band(scores, error, sizes, chance=0.5):
    points = CurvePoints(SIZES, scores, np.eye(len(SIZES)) * error**2)
    return predict_curve(points, np.array(sizes), chance=chance)


def test_the_band_covers_a_true_power_law_and_widens_beyond_the_data():
    sizes = np.array([87, 200, 800])
    low, fitted, high = predict_band(compute_law(SIZES), 0.005, sizes)
    assert np.all((low < compute_law(sizes)) & (compute_law(sizes) < high))
    assert np.abs(fitted - compute_law(sizes)).max() < 0.04
    assert np.all(np.diff(high - low) > 0)


def test_noisier_points_give_a_wider_band():
    wide, narrow = (predict_band(compute_law(SIZES), error, [100]) for error in (0.05, 0.005))
    assert np.ptp(wide) > 2 * np.ptp(narrow)


@pytest.mark.parametrize(("level", "chance"), [(0.5, 0.5), (0.62, 0.5), (0.0, 0.0), (0.3, 0.0)])
def test_a_flat_curve_stays_flat(level, chance):
    fitted = predict_band(np.full(len(SIZES), level), 0.02, [350], chance)[1]
    assert fitted == pytest.approx(level, abs=0.04)


def test_more_fits_of_the_same_samples_do_not_remove_their_uncertainty():
    values = np.tile(np.arange(50) % 2 * 1.0, (1000, 1))
    assert summarize_curve(SIZES[:1], [values], np.arange(50)).covariance[0, 0] > 0.25 / 50
