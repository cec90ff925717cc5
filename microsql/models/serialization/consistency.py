"""Whether a model from a file is as it was trained, and safe to hand to the kernels.

The seal shows any edit. As anyone could seal a file again, the arrays are also checked against
the schemas that their owners declare: a kernel reads past the end of one that is too short.
"""

from collections.abc import Mapping
from fnmatch import fnmatchcase

import numpy as np

from microsql.arrays import Floats
from microsql.checks import novelty
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Arrays, Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.models.input_checks import batches, reference, scale_check
from microsql.models.input_checks.overlap import match_training_samples
from microsql.models.model import TrainedModel
from microsql.models.prediction import create_empty_scores, screen_samples
from microsql.models.serialization.arrays import flatten_fit

Schema = Mapping[str, ArraySpec]

ROOT_SCHEMA = {
    "needed": ArraySpec("m", values="index"),
    "class_sizes": ArraySpec("k", values="index"),
    "probe": ArraySpec("1p"),
    "probe_output": ArraySpec("1o"),
}
PART_SCHEMAS: Mapping[str, Schema] = {
    "reference": reference.ARRAY_SCHEMA,
    "bounds": scale_check.ARRAY_SCHEMA,
    "batches": batches.ARRAY_SCHEMA,
    "fingerprints": {"widths": ArraySpec("2", values="index"), "bits": ArraySpec("2nb")},
    "alignment": {"columns": ArraySpec("c", values="index")},
}


def is_consistent(model: TrainedModel) -> bool:
    """It may raise `LookupError`, `ValueError` or `TypeError` for an absent or misshapen array."""
    description, arrays, pipeline = model.description, model.arrays, model.pipeline
    p, k, probe = len(description.features), len(description.classes), arrays["probe"]
    local_count = description.recalibration.n_samples if description.recalibration else 0
    n, output_count = model.n_samples + local_count, create_empty_scores(model, 0).shape[1]
    parts = [
        ({key: array for key, array in arrays.items() if "/" not in key}, ROOT_SCHEMA),
        *((model.get_part(name).arrays, schema) for name, schema in PART_SCHEMAS.items()),
        *((part.arrays, novelty.ARRAY_SCHEMA) for part in model.get_part("novelty").parts.values()),
        *(
            (model.fit.get_part(o.name).arrays, o.get_array_schema())
            for o in pipeline.postprocessors
        ),
    ]
    return (
        np.array_equal(model.seal().arrays["seal"], arrays["seal"])
        and (p, k) == (len(set(description.features)), len(set(description.classes)))
        and description.positive_class in (description.classes or ("",))
        and len(description.samples) in (0, n)
        and len(description.samples) == len(description.labels)
        and len(description.groups or description.samples) == len(description.samples)
        and all(_matches_schema(part, schema, n=n, p=p, k=k) for part, schema in parts)
        and 0 < len(model.needed) == len(np.intersect1d(model.needed, range(p)))
        and _is_pipeline_consistent(pipeline, model.fit, probe, output_count)
        and len(screen_samples(model, probe)) == len(match_training_samples(model, probe))
    )


def _is_pipeline_consistent(pipeline: Pipeline, fit: Fit, x: Floats, k: int) -> bool:
    """Each step is checked before it is applied, to find the width of the next one's input."""
    if "tie_order" in fit.arrays and (
        fit["tie_order"].dtype != np.int64 or np.sort(fit["tie_order"]).tolist() != [list(range(k))]
    ):
        return False
    last = fit.get_part("classifier")
    members = {f"member{number}": member for number, member in enumerate(pipeline.members)}
    for step, step_fit in pipeline.pair_with_fits(fit):
        own_parts = {name: part for name, part in step_fit.parts.items() if name not in members}
        arrays = flatten_fit(Fit(step_fit.arrays, parts=own_parts), with_chosen=False)
        lengths = {"p": x.shape[1], "k": k, "q": k * (k - 1) // 2}
        if not _matches_schema(arrays, step.get_array_schema(), **lengths):
            return False
        if step is not pipeline.predictor:
            x = step.apply(step_fit, x)  # type: ignore[attr-defined]
    return all(
        _is_pipeline_consistent(member, last.get_part(name), x, k)
        for name, member in members.items()
        if name in last.parts
    )


def _matches_schema(arrays: Arrays, schema: Schema, **lengths: int) -> bool:
    """An array that is not listed must be finite. An absent one fails when it is read."""
    for name, array in arrays.items():
        spec = next((spec for pattern, spec in schema.items() if fnmatchcase(name, pattern)), None)
        if spec and not _has_shape(array, spec.shape, lengths):
            return False
        if not _has_values(array, spec.values if spec else "finite", lengths["k"]):
            return False
    return True


def _has_shape(array: np.ndarray, letters: str, lengths: dict[str, int]) -> bool:
    if array.ndim != len(letters):
        return False
    for letter, length in zip(letters, array.shape, strict=True):
        own = length - letter.isupper()
        if own != (int(letter) if letter.isdigit() else lengths.setdefault(letter.lower(), own)):
            return False
    return True


def _has_values(array: np.ndarray, kind: str, k: int) -> bool:
    if kind in ("any", "finite"):
        return kind == "any" or bool(np.isfinite(array).all())
    low, high = {"index": (0, np.inf), "class": (0, k - 1), "class_count": (k, k)}[kind]
    return array.dtype == np.int64 and bool(((array >= low) & (array <= high)).all())
