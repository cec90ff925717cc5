"""Removing batch effects, as learnt from the training samples alone."""

from dataclasses import dataclass, replace

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.linalg.gene_matrix import GeneMatrix
from microsql.kernels.statistics.batch_moments import correct_gene_matrix
from microsql.methods.core.arrays import IDENTITY_MAP, AffineMap, ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Columns, Source, Subset, Training, Trial
from microsql.methods.preparation.batch_effects import estimate_batch_effects

UNSEEN = -1


@register("debatch")
@dataclass(frozen=True)
class Debatch(Transformer):
    """Remove each batch's shift and spread, as far as the data show them. A new batch stays as is.

    Studies and `train` add it by themselves where a data set has batches.
    """

    keeps_features = True
    reads_annotations = True
    reads_in_place = True

    def fit(self, training: Training) -> Fit:
        if training.samples.batches is None:
            return Fit({"batches": np.empty(0, np.int64)})
        self.require_finite(training)
        source = _CorrectedSource(training)
        gains, offsets = source.compute_coefficients(slice(None))
        return Fit({"batches": source.seen, "gains": gains[:-1], "offsets": offsets[:-1]})

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return x

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        batches = subset.samples.batches
        if batches is None or not np.isin(batches, fit["batches"]).any():
            return subset.x
        codes = _find_codes(fit["batches"], batches)
        return _correct_rows(subset.x, codes, fit["gains"], fit["offsets"])

    def fit_and_apply(self, trial: Trial) -> tuple[Fit, Trial]:
        training, tested = trial.training, trial.tested
        if not trial.shares_source or training.samples.batches is None:
            return super().fit_and_apply(trial)
        self.require_finite(training)
        source = _CorrectedSource(training)
        if tested.samples.batches is not None:
            source.codes[tested.source_rows] = _find_codes(source.seen, tested.samples.batches)
        origin = training.origin or training
        return Fit(), Trial(
            replace(training, source=source, means_from=None, origin=origin),
            replace(tested, source=source, means_from=None),
        )

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            "batches": ArraySpec("b", values="index"),
            "gains": ArraySpec("bp"),
            "offsets": ArraySpec("bp"),
        }

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return IDENTITY_MAP._replace(
            batch_gains=fit.arrays.get("gains"), batch_offsets=fit.arrays.get("offsets")
        )


class _CorrectedSource(Source):
    """A training set's whole source, corrected only in the form in which a step reads it."""

    def __init__(self, training: Training) -> None:
        super().__init__(np.broadcast_to(np.nan, training.source.shape), is_reused=True)
        assert training.samples.batches is not None
        self.seen, batches = np.unique(training.samples.batches, return_inverse=True)
        self.codes = training.spread(batches, UNSEEN)
        self._effects = estimate_batch_effects(training, batches)
        self._training, self._layout = training, training.layout()

    @property
    def x(self) -> Floats:
        return self.shared("values", lambda: self.get_part(None, slice(None)))

    @property
    def is_complete(self) -> bool:
        return self._training.means_from is not None or self._training.source.is_complete

    def get_part(self, rows: Ints | None, genes: Columns) -> Floats:
        rows = np.arange(self.shape[0]) if rows is None else rows
        x = replace(self._training, rows=rows).columns(genes)
        return _correct_rows(x, self.codes[rows], *self.compute_coefficients(genes))

    def build_gene_matrix(self) -> GeneMatrix:
        (matrix, fill, _), (levels, gains, centres) = self._layout, self._effects
        corrected = correct_gene_matrix(matrix, fill, self.codes, gains, centres)
        return corrected._replace(origins=matrix.origins + matrix.units * levels[: self.shape[1]])

    def compute_coefficients(self, genes: Columns) -> tuple[Floats, Floats]:
        """Gains and offsets (batches + 1, genes) in the units of the values."""
        matrix, columns = self._layout.matrix, np.arange(self.shape[1])[genes]
        levels, gains, centres = (a.take(columns, axis=-1).astype(float) for a in self._effects)
        origins, units = matrix.origins[columns], matrix.units[columns]
        return gains, origins * (1 - gains) + units * (levels - gains * centres)


def _find_codes(seen: Ints, batches: Ints) -> Ints:
    """Each batch's index in the sorted `seen`, or UNSEEN."""
    return np.where(np.isin(batches, seen), np.searchsorted(seen, batches), UNSEEN)


def _correct_rows(x: Floats, codes: Ints, gains: Floats, offsets: Floats) -> Floats:
    corrected = x.copy()
    for row, code in zip(corrected, codes.tolist(), strict=True):
        if code != UNSEEN:
            row *= gains[code]
            row += offsets[code]
    return corrected
