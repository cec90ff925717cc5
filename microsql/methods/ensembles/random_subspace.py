"""The random subspace method (Ho 1998)."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.blocks import split_into_blocks
from microsql.methods.classifiers.kernel_machines.gram_svms import WHOLE, Blocks, GramSvms, Members
from microsql.methods.core.fit import Fit, record_reduction
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Training, Trial
from microsql.seeds import derive_seed
from microsql.settings import CountOrZero


@register("random_subspace")
@dataclass(frozen=True)
class RandomSubspace(GramSvms):
    """SVMs that each see `genes` genes drawn at random, where 0 means half of all genes."""

    genes: CountOrZero = 128
    members: Members = 50

    takes_all_genes = True

    def layout(self, training: Training) -> Fit:
        p = training.x.shape[1]
        size = min(self.genes, p) or max(p // 2, 1)
        rng = np.random.default_rng(derive_seed(training.seed, "subspaces", size))
        drawn = np.sort([rng.choice(p, size, replace=False) for _ in range(self.members)])
        is_used = np.bincount(drawn.ravel()) > 0
        used = np.flatnonzero(is_used)
        arrays = {
            "used": used,
            "subspaces": (np.cumsum(is_used, dtype=np.int32) - 1)[drawn],
            "mean": training.x.mean(axis=0)[used],
        }
        return Fit(arrays, reduced=record_reduction("genes", self.genes, size))

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        return fit["used"]

    def extract_inputs(self, fit: Fit, x: Floats) -> Floats:
        return x.take(fit["used"], axis=1) - fit["mean"]

    def iter_grams(self, fit: Fit, inputs: np.ndarray) -> Blocks:
        genes = np.ascontiguousarray(inputs.T)
        for subspace in fit["subspaces"]:
            parts = (
                genes.take(subspace[part], axis=0)
                for part in split_into_blocks(len(subspace), len(inputs))
            )
            yield WHOLE, np.asarray(sum(block.T @ block for block in parts))[None]

    def iter_trial_grams(self, fit: Fit, trial: Trial) -> Blocks:
        """Written a gene to a row from the start, so that they are copied only once."""
        used, n = fit["used"], len(trial.training.y) + len(trial.tested.samples)
        inputs = np.empty((n, len(used)), order="F")
        for block in split_into_blocks(len(used), n):
            inputs[:, block] = trial.columns(used[block]) - fit["mean"][block]
        return self.iter_grams(fit, inputs)
