import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from skimage.feature import local_binary_pattern

from microsql.methods.ensembles import descriptors
from microsql.methods.ensembles.descriptors import CIRCLES, THRESHOLDS
from microsql.methods.ensembles.textures import Lqp


def make_random_images(side, levels=256, n=3):
    return np.random.default_rng(side).integers(levels, size=(n, side, side), dtype=np.uint8)


def compute_differences(image, points, radius):
    """(neighbours, inner pixels), by bilinear sampling."""
    inner = np.indices(image.shape)[:, radius:-radius, radius:-radius].reshape(2, -1)
    angles = 2 * np.pi * np.arange(points) / points
    shifts = radius * np.column_stack([-np.sin(angles), np.cos(angles)]).round(12)
    sampled = [map_coordinates(image * 1.0, inner + shift[:, None], order=1) for shift in shifts]
    return np.round(sampled - image[tuple(inner)] * 1.0, 9)


def compute_histogram(bits, mapping):
    bins, n_bins = descriptors.build_uniform_bins(len(bits), mapping)
    return np.bincount(bins[2 ** np.arange(len(bits)) @ bits], minlength=n_bins)


@pytest.mark.parametrize("side", [5, 13, 30])
@pytest.mark.parametrize(("mapping", "method"), [("u2", "nri_uniform"), ("riu2", "uniform")])
def test_binary_patterns_are_scikit_images_up_to_the_order_of_bins(side, mapping, method):
    images = make_random_images(side)
    for counts, (points, r) in zip(
        descriptors.count_binary_patterns(images, mapping), CIRCLES, strict=True
    ):
        assert counts.shape[2] == (points * (points - 1) + 3 if mapping == "u2" else points + 2)
        codes = [local_binary_pattern(image, points, r, method)[r:-r, r:-r] for image in images]
        expected = [np.bincount(c.astype(int).ravel(), minlength=counts.shape[2]) for c in codes]
        assert sorted(counts[0].T.tolist()) == sorted(np.transpose(expected).tolist())


def test_flat_image_has_one_pattern():
    flat = np.full((1, 12, 12), 201, np.uint8)
    assert [c[0, 0, -2] for c in descriptors.count_binary_patterns(flat, "riu2")] == [100, 64]
    assert descriptors.compute_phase_histograms(flat, 7)[0, 0] == 1


@pytest.mark.parametrize("mapping", ["u2", "riu2"])
def test_each_quinary_member_has_the_four_histograms_of_its_thresholds(mapping):
    images = make_random_images(11, levels=24)
    sampled = [[compute_differences(image, *circle) for circle in CIRCLES] for image in images]
    grams = np.concatenate(list(Lqp(mapping=mapping).iter_image_grams(images)))
    for gram, (low, high) in zip(grams, THRESHOLDS, strict=True):
        features = [
            np.concatenate(
                [
                    compute_histogram(
                        np.sign(d) * np.digitize(abs(d), [low, high]) == code, mapping
                    )
                    / d.shape[1]
                    for d in circles
                    for code in (2, 1, -1, -2)
                ]
            )
            for circles in sampled
        ]
        assert len(features[0]) == (1208 if mapping == "u2" else 112)
        np.testing.assert_allclose(gram, np.inner(features, features), rtol=1e-12)


def test_inverting_an_image_swaps_its_positive_and_negative_histograms():
    images = make_random_images(14, levels=40)
    plain, inverted = (descriptors.count_quinary_patterns(x, "u2") for x in (images, 255 - images))
    for a, b in zip(plain, inverted, strict=True):
        assert not np.array_equal(a, b)
        np.testing.assert_array_equal(a, np.roll(b, b.shape[2] // 2, axis=2))


@pytest.mark.parametrize(("side", "window"), [(30, 7), (17, 11), (3, 3)])
def test_phase_bits_are_signs_of_decorrelated_fourier_coefficients(side, window):
    def compute_coefficients(windows):
        centred = np.fft.fft2(np.fft.ifftshift(windows, axes=(1, 2)))
        return np.ascontiguousarray(centred[:, [0, 1, 1, -1], [1, 0, 1, 1]]).view(float)

    filters = compute_coefficients(np.eye(window**2).reshape(-1, window, window)).T
    pixels = np.indices((window, window)).reshape(2, -1).T
    covariance = filters @ 0.9 ** np.linalg.norm(pixels[:, None] - pixels, axis=2) @ filters.T
    scaling = np.diag(np.linspace(1.000007, 1, 8))
    vectors = np.linalg.svd(scaling @ covariance @ scaling)[0]
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), range(8)])
    images = make_random_images(side)
    for image, found in zip(
        images, descriptors.compute_phase_histograms(images, window), strict=True
    ):
        windows = np.lib.stride_tricks.sliding_window_view(image, (window, window))
        bits = compute_coefficients(windows.reshape(-1, window, window)) @ vectors > 0
        expected = np.bincount(bits @ 2 ** np.arange(8), minlength=256) / len(bits)
        np.testing.assert_allclose(found, expected)
