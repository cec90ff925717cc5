"""Ensembles that lay the genes out as an image, in many random ways, and describe its texture."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats, Ints
from microsql.methods.classifiers.kernel_machines.gram_svms import WHOLE, Blocks, GramSvms, Members
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Training
from microsql.methods.ensembles.descriptors import (
    CIRCLES,
    QUINARY_MEMBERS,
    compute_phase_histograms,
    count_binary_patterns,
    count_quinary_patterns,
)
from microsql.methods.preparation.minmax import MinMax
from microsql.seeds import derive_seed

WHITE = 255
MEMBERS_AT_ONCE = 5
Mapping = Literal["u2", "riu2"]
"""Uniform patterns: a bin for each, or for each up to rotation."""


@dataclass(frozen=True)
class Texture(GramSvms):
    """The image is the largest square that the first genes fill, so select genes first."""

    layouts: Members = 50

    @property
    def window(self) -> int:
        return 2 * max(radius for _, radius in CIRCLES) + 1

    @abstractmethod
    def iter_image_grams(self, images: np.ndarray) -> Iterator[Floats]:
        """One layout's Gram matrices, in blocks of members, from images (samples, side, side)."""

    def layout(self, training: Training) -> Fit:
        p = training.x.shape[1]
        side = max(math.isqrt(p), self.window)
        rng = np.random.default_rng(derive_seed(training.seed, "layouts"))
        # Too few genes to fill one window are repeated.
        layouts = [rng.permutation(side * side) % p for _ in range(self.layouts)]
        shaped = np.array(layouts, np.int32).reshape(-1, side, side)
        return MinMax().fit_cached(training).with_arrays({"layouts": shaped})

    def extract_inputs(self, fit: Fit, x: Floats) -> np.ndarray:
        return np.rint(WHITE * MinMax().apply(fit, x).clip(0, 1)).astype(np.uint8)

    def iter_grams(self, fit: Fit, inputs: np.ndarray) -> Blocks:
        for layout in fit["layouts"]:
            for block in self.iter_image_grams(inputs.take(layout, axis=1)):
                yield WHOLE, block


@register("lbp")
@dataclass(frozen=True)
class Lbp(Texture):
    """SVMs on histograms of local binary patterns, with the genes laid out as an image."""

    mapping: Mapping = "u2"

    def iter_image_grams(self, images: np.ndarray) -> Iterator[Floats]:
        return _iter_histogram_grams(
            count_binary_patterns(images, self.mapping), np.array([[0]]), images.shape[1]
        )


@register("lqp")
@dataclass(frozen=True)
class Lqp(Texture):
    """SVMs on histograms of local quinary patterns: one for each layout and pair of thresholds."""

    mapping: Mapping = "u2"

    def iter_image_grams(self, images: np.ndarray) -> Iterator[Floats]:
        counts = count_quinary_patterns(images, self.mapping)
        return _iter_histogram_grams(counts, QUINARY_MEMBERS, images.shape[1])


@register("lpq")
@dataclass(frozen=True)
class Lpq(Texture):
    """SVMs on histograms of local phase quantisation, with the genes laid out as an image."""

    radius: Annotated[int, Meta(ge=1, le=15)] = 3

    @property
    def window(self) -> int:
        return 2 * self.radius + 1

    def iter_image_grams(self, images: np.ndarray) -> Iterator[Floats]:
        histograms = compute_phase_histograms(images, self.window)
        yield (histograms @ histograms.T)[None]


def _iter_histogram_grams(
    circles: Iterator[np.ndarray], members: Ints, side: int
) -> Iterator[Floats]:
    """A row of `members` lists the blocks of counts (blocks, samples, bins) that a member has.

    Up to 45 x 45 pixels, the products of counts are exact in float32.
    """
    products = [counts @ counts.transpose(0, 2, 1) for counts in circles]
    weights = [np.float64(side - 2 * radius) ** -4 for _, radius in CIRCLES]
    for start in range(0, len(members), MEMBERS_AT_ONCE):
        blocks = members[start : start + MEMBERS_AT_ONCE].T
        near, far = (each[blocks].sum(axis=0) for each in products)
        yield near * weights[0] + far * weights[1]
