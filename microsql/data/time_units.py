"""The follow-up of several cohorts in one unit of time."""

from collections.abc import Mapping
from dataclasses import replace
from math import isclose, isnan

import numpy as np

from microsql.data.clinical import DAYS_PER_UNIT, FollowUp
from microsql.data.dataset import Dataset
from microsql.errors import DataError

TIME_COLUMN, EVENT_COLUMN = "follow-up time", "follow-up event"
HORIZON_TOLERANCE = 0.02
"""24 months equal 730 days, and also 720."""
MAX_DURATION_RATIO = 7.0
"""Months and years differ 12-fold. Cohorts whose times differ this much need stated units."""


def align_follow_up(datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """The data sets, each follow-up in the same two columns and in the first's unit and classes.

    Raises DataError where horizons differ, or an unknown unit may differ. Data sets without
    follow-up are returned as they are.
    """
    followed = {name: dataset for name, dataset in datasets.items() if dataset.follow_up}
    if len(followed) < 2:
        return dict(datasets)
    (first_name, first), *others = followed.items()
    for name, other in others:
        _require_comparable({first_name: first, name: other})
    follow_ups = [dataset.follow_up for dataset in followed.values() if dataset.follow_up]
    if len(set(follow_ups)) == 1:
        return dict(datasets)
    if follow_ups[0].unit is None and len({one.unit for one in follow_ups} - {None}) > 1:
        raise DataError(
            f"The other data sets' units of time differ, and that of {first_name} is unknown. "
            f"State it with: microsql relabel {first_name.partition(':')[0]} --time-unit UNIT"
        )
    unit = next(filter(None, (one.unit for one in follow_ups)), None)
    return {
        name: convert_follow_up(dataset, unit, follow_ups[0].horizon)
        for name, dataset in datasets.items()
    }


def convert_follow_up(dataset: Dataset, unit: str | None, horizon: float | None) -> Dataset:
    """`dataset` with its follow-up in TIME_COLUMN and EVENT_COLUMN, in `unit` and at `horizon`.

    Times are not scaled where either unit is unknown.
    """
    if not (own := dataset.follow_up):
        return dataset
    factor = _get_factor(own.unit, unit)
    if (
        own.horizon
        and horizon
        and isclose(own.horizon * factor, horizon, rel_tol=HORIZON_TOLERANCE)
    ):
        factor = horizon / own.horizon  # No sample then changes its class.
    time, event = own.read(dataset.sample_annotations)
    annotations = dict(dataset.annotations_beside_follow_up)
    for name, values in ((TIME_COLUMN, time * factor), (EVENT_COLUMN, event)):
        annotations[name] = tuple(None if isnan(value) else f"{value:.12g}" for value in values)
    common = FollowUp(TIME_COLUMN, EVENT_COLUMN, horizon, unit=unit or own.unit)
    converted = replace(dataset, follow_up=common, sample_annotations=annotations)
    if horizon == own.horizon and factor == 1:
        return converted
    positive = common.classes[0] if horizon else None
    return replace(converted, labels=tuple(common.labels(annotations)), positive_class=positive)


def _get_factor(source: str | None, target: str | None) -> float:
    return DAYS_PER_UNIT[source] / DAYS_PER_UNIT[target] if source and target else 1.0


def _require_comparable(pair: Mapping[str, Dataset]) -> None:
    (a, durations_a), (b, durations_b) = (
        (dataset.follow_up, dataset.follow_up.read(dataset.sample_annotations)[0])
        for dataset in pair.values()
        if dataset.follow_up
    )
    names, factor = " and ".join(pair), _get_factor(b.unit, a.unit)
    advice = "" if a.unit and b.unit else " State each unit with `relabel NAME --time-unit UNIT`."
    if not isclose(a.horizon or 0, (b.horizon or 0) * factor, rel_tol=HORIZON_TOLERANCE):
        horizons = " and ".join(
            f"{one.horizon:g} {one.unit or '(unit unknown)'}" if one.horizon else "none"
            for one in (a, b)
        )
        raise DataError(
            f"The horizons of {names} differ: {horizons}.{advice} Give them one horizon with "
            "`relabel NAME --horizon TIME`, or `--horizon none`."
        )
    low, high = sorted(np.fmax.reduce(times, initial=0) for times in (durations_a, durations_b))
    if advice and not a.horizon and high > MAX_DURATION_RATIO * low > 0:
        raise DataError(
            f"The longest follow-up times of {names} are {low:g} and {high:g}, so their units "
            f"may differ.{advice}"
        )
