"""A neural network, with a search over its learning rate, momentum and size."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.errors import SettingError
from microsql.kernels.classifiers.network import train_networks
from microsql.kernels.classifiers.network_inputs import compute_sample_products
from microsql.kernels.classifiers.search import find_median_of_best
from microsql.kernels.simd.lanes import SINGLES
from microsql.methods.classifiers.shapes import with_bias
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.methods.preparation.standardize import apply_scale, fit_scale
from microsql.outcomes.softmax import softmax_against_last
from microsql.settings import Count, CountOrZero, Positive

GRIDS = {"coarse": 2.0 ** np.arange(-7, 0, 2), "full": 2.0 ** np.arange(-9, 0)}
UNDAMPED_INPUTS = 12
"""With this many, the starting weights give a hidden unit's sum a variance of 1."""
MAX_WEIGHT_COUNT = 4_000_000

Momentum = Annotated[float, Meta(ge=0, le=0.99)]


@register("ann")
@dataclass(frozen=True)
class NeuralNetwork(BatchClassifier):
    """One logistic hidden layer, trained by back-propagation with momentum.

    `rates`, `momenta` and `hidden`, where given, replace the grid's own values. Hundreds of inputs
    would saturate the hidden units from the start, so `damps_inputs` scales them down.
    """

    grid: Literal["coarse", "full"] = "coarse"
    sweeps: Count = 100
    rates: tuple[Positive, ...] = ()
    momenta: tuple[Momentum, ...] = ()
    hidden: CountOrZero = 0
    damps_inputs: bool = True

    standardizes_input = True

    def fit_batch(self, batch: Batch) -> Fit:
        n_fits, _, p = batch.x.shape
        scale = fit_scale(batch.x)
        if self.damps_inputs:
            scale.arrays["inverse_sd"] *= min(1.0, np.sqrt(UNDAMPED_INPUTS / p))
        inputs = Batch(
            with_bias(apply_scale(scale, batch.x)), batch.y, batch.n_classes, batch.seeds
        )
        sizes = self.list_hidden_sizes(p, batch.n_classes)
        rates, momenta = (
            np.unique(values or GRIDS[self.grid]) for values in (self.rates, self.momenta)
        )
        settings = np.array(np.meshgrid(rates, momenta, indexing="ij")).reshape(2, -1)
        correct = np.empty((n_fits, len(sizes), settings.shape[1]))
        for index, n_hidden in enumerate(sizes):
            for start in range(0, settings.shape[1], SINGLES):
                group = slice(start, start + SINGLES)
                inner, outer, counts = self._train(inputs, n_hidden, settings[:, group])
                correct[:, index, group] = counts
        size, rate, momentum = find_median_of_best(
            correct.reshape(n_fits, -1, *map(len, (rates, momenta)))
        ).T
        chosen = rate * len(momenta) + momentum
        if correct[0].size == counts.shape[1]:
            # One vector held the whole grid, so the chosen networks are already trained.
            inner, outer = (weights[np.arange(n_fits), ..., chosen] for weights in (inner, outer))
        else:
            inner, outer = self._train_each(inputs, sizes[size], settings[:, chosen])
        weights = {"inner": inner.astype(np.float64), "outer": outer.astype(np.float64)}
        best = {"hidden": sizes[size], "rate": rates[rate], "momentum": momenta[momentum]}
        return Fit(scale.arrays | weights, chosen=best)

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        sums = with_bias(apply_scale(fit, x)) @ fit["inner"].mT
        hidden = 1 / (1 + np.exp(np.minimum(-sums, 700.0)))
        outer = fit["outer"].mT
        return softmax_against_last(hidden @ outer[:, :-1] + outer[:, -1:])

    def list_hidden_sizes(self, p: int, n_classes: int) -> np.ndarray:
        if self.hidden:
            sizes = [self.hidden]
        elif self.grid == "full":
            sizes = sorted(range(max(p, n_classes), n_classes - 1, -2))
        else:
            sizes = [max(n_classes, (p + n_classes) // 2)]
        if p * sizes[-1] > MAX_WEIGHT_COUNT:
            raise SettingError(
                f"A network with {p:,} inputs and {sizes[-1]:,} hidden units passes the limit of "
                f"{MAX_WEIGHT_COUNT:,} weights. Select genes first, as in 'fisher(150)+ann', or "
                "give fewer units, as in 'ann(hidden=20)'."
            )
        return np.array(sizes)

    def _train(self, inputs: Batch, n_hidden: int, settings: Floats) -> list[np.ndarray]:
        """Up to a vector of settings (2, count); the results' last axis is the setting."""
        count = settings.shape[1]
        padded = np.zeros((2, SINGLES if count > 1 else 1), np.float32)
        padded[:, :count] = settings
        lanes = tuple(padded[0]), tuple(padded[1])
        shape = (int(n_hidden), inputs.n_classes)
        data = inputs.x, compute_sample_products(inputs.x), inputs.y
        results = train_networks(*data, shape, lanes, self.sweeps, inputs.seeds)
        return [array[..., :count] for array in results]

    def _train_each(self, inputs: Batch, sizes: np.ndarray, settings: Floats) -> list[Floats]:
        """One network a fit. Units that pad a smaller network have no output weight."""
        inner = np.zeros((len(sizes), sizes.max(), inputs.x.shape[2]))
        outer = np.zeros((len(sizes), inputs.n_classes - 1, sizes.max() + 1))
        for fit, size in enumerate(sizes):
            one = slice(fit, fit + 1)
            first, second, _ = self._train(inputs.take(one), size, settings[:, one])
            inner[fit, :size] = first[0, ..., 0]
            outer[fit][:, np.r_[:size, -1]] = second[0, ..., 0]
        return [inner, outer]
