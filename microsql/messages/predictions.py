"""Training, predicting and recalibrating."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from microsql.data.scale import SCALE_WORDS, Scale
from microsql.messages.commands import format_command
from microsql.messages.numbers import METRIC_LABELS, Estimate, format_count, format_estimate
from microsql.messages.registry import register_message
from microsql.words import format_examples, join_words

TOO_FEW_VALUES = "too many of the genes that the model needs, or needs most, have no value."
Options = Mapping[str, Any]


def format_validation_title(count: int, withheld_count: int, *, is_refit: bool) -> str:
    kind = "Optimistic fit to training" if is_refit else "Validation on new"
    withheld = f"; {withheld_count:,} more got no prediction" * bool(withheld_count)
    return f"{kind} samples (n = {count:,}{withheld})"


def _format_samples(count: int, samples: Sequence[str], noun: str = "sample") -> str:
    """The first ids and how many more, or without ids the count."""
    if not samples:
        return format_count(count, noun)
    more = f" and {count - len(samples):,} more" * (count > len(samples))
    return format_examples(samples) + more


def _format_scales(
    scale: Scale,
    limits: Sequence[float],
    expected_scale: Scale,
    expected_limits: Sequence[float],
    has_other_assay: bool,
) -> str:
    found, expected = (
        SCALE_WORDS[name] + ", mostly from {:.4g} to {:.4g}".format(*ends)
        for name, ends in ((scale, limits), (expected_scale, expected_limits))
    )
    if has_other_assay:
        return (
            "the values seem to come from another kind of assay than the model's, such as Ct "
            "values, in which lower means more. Say what they are with --assay ct or --assay "
            "none. Only a portable model or a panel can change assay."
        )
    return (
        f"the values look like {found}, but the model was trained on {expected}. Process the new "
        "samples as the training samples were, or train on data that are processed like them."
    )


@register_message()
def describe_model_verdict(subject: str, word: str) -> str:
    if word == "confounded":
        return f"the model {subject!r} is confounded. See its verdict."
    return f"the genes of the model {subject!r} are not shown to predict better than chance."


@register_message()
def describe_model_confounded(causes: Sequence[str]) -> str:
    return (
        "Confounded model: its predictions may follow an artefact and not biology. In its "
        f"training set: {' '.join(causes)}"
    )


@register_message()
def describe_export_has_samples(subject: str, steps: Sequence[str]) -> str:
    if not steps:
        return (
            f"{subject} has each batch's mean, and a batch has one sample, whose values those are. "
            "Share it as you would share the data."
        )
    return (
        f"{subject} has the training samples' values on the genes that it uses, as "
        f"{join_words(steps)} cannot predict without them. Share it as you would share the data, "
        "or train with --method auto."
    )


@register_message()
def describe_wrong_scale(count: int, samples: Sequence[str], **mismatch: Any) -> str:
    return f"No prediction for {_format_samples(count, samples)}: {_format_scales(**mismatch)}"


@register_message()
def describe_cohort_wrong_scale(**mismatch: Any) -> str:
    return f"The samples are on another scale than the model's: {_format_scales(**mismatch)}"


@register_message()
def describe_too_few_values(count: int, samples: Sequence[str]) -> str:
    return f"No prediction for {_format_samples(count, samples)}: {TOO_FEW_VALUES}"


@register_message()
def describe_cohort_too_few_values() -> str:
    return f"No sample can be predicted: {TOO_FEW_VALUES}"


@register_message()
def describe_prediction_failed(count: int, samples: Sequence[str]) -> str:
    return f"No prediction for {_format_samples(count, samples)}: the score is not a number."


@register_message()
def describe_out_of_distribution(count: int, samples: Sequence[str]) -> str:
    return (
        f"No prediction for {_format_samples(count, samples)}: out of distribution, that is, "
        "unlike the samples that the model was trained on. The tissue, disease, platform or "
        "processing may differ, or the sample may have failed."
    )


@register_message()
def describe_cohort_out_of_distribution(count: int, samples: Sequence[str]) -> str:
    return (
        f"Warning for {_format_samples(count, samples)}: most samples that came with them are out "
        "of distribution, so these predictions cannot be trusted either if they are of one kind."
    )


@register_message()
def describe_unknown_batch(count: int, samples: Sequence[str]) -> str:
    return (
        f"Average batch assumed for {_format_samples(count, samples)}: by their values, they are "
        "from no batch that the model was trained on. `predict --adjust cohort` removes a new "
        "batch's own effect."
    )


@register_message()
def describe_borderline(count: int, samples: Sequence[str]) -> str:
    return (
        f"Borderline for {_format_samples(count, samples)}: the predicted class is not the most "
        "probable one. The decision threshold is not at even odds, so that a rare class is not "
        "missed, or a target rate is met."
    )


@register_message()
def describe_covariate_missing(subject: str, count: int, samples: Sequence[str]) -> str:
    listed = _format_samples(count, samples)
    return f"Warning: the covariate {subject} is missing, and taken as average, for {listed}."


@register_message()
def describe_covariate_out_of_range(
    subject: str, low: float, high: float, count: int, samples: Sequence[str]
) -> str:
    return (
        f"Warning: the covariate {subject} is far outside the training range, {low:g} to "
        f"{high:g}, so check its units for {_format_samples(count, samples)}."
    )


@register_message()
def describe_cohort_aligned(
    placement: str, proportions: Mapping[str, float], is_widened: bool
) -> str:
    if not proportions:
        return (
            "Aligned as a cohort: the predictions are relative to it, and assume that its outcomes "
            "are on average those of the training cohort."
        )
    found = ", ".join(f"{value:.0%} {name}" for name, value in proportions.items())
    if placement == "known":
        return f"Aligned as a cohort of about {found}."
    assumed = {
        "one_class": f"Each predicted by itself, nearly all samples are "
        f"{max(proportions, key=proportions.__getitem__)}, so the cohort is taken to be of that "
        "class. Another lab can also shift them all that far.",
        "doubtful": "Each predicted by itself, nearly all samples are of one class. That was taken "
        f"for their lab's shift, and they were aligned as a cohort of about {found}.",
        "mixed": f"Aligned as a cohort of about {found}.",
    }[placement]
    widened = ", so the probabilities are widened" * is_widened
    return (
        f"Warning: {assumed} The values cannot show whether a cohort has one class, which "
        f"alignment would split{widened}. If it is known to hold several, add --mixed; if it may "
        "hold one, leave out --adjust cohort."
    )


@register_message()
def describe_centered_by_gene(is_widened: bool) -> str:
    effect = (
        "The probabilities are widened for that; if the cohort is known to hold several classes, "
        "add --mixed."
        if is_widened
        else "Give values that were not centred, if you have them."
    )
    return (
        "Warning: the genes were centred or z-scored over a cohort, so each sample's values depend "
        "on the others. A cohort of one class, or with other outcomes than the training cohort, "
        f"then gets wrong predictions. {effect}"
    )


def _format_recalibration(model: str, name: str, arguments: Sequence[str], options: Options) -> str:
    return format_command("recalibrate", model, *arguments, **options, name=name)


@register_message()
def describe_threshold_not_local(measure: str, target: float, **command: Any) -> str:
    return (
        f"Warning: the decision threshold for a {measure} of {target:g} was not set in these "
        "samples' lab, where it can be far off. Set it on about 30 local samples of known class:"
        f"\n  {_format_recalibration(**command)}"
    )


@register_message()
def describe_calibration_not_local(is_evident: bool, **command: Any) -> str:
    origin = "from another lab or run than the model was calibrated in"
    opening = (
        f"The samples seem to be {origin}, so" if is_evident else f"If the samples are {origin},"
    )
    return (
        f"{opening} their predictions may all be shifted. "
        "Recalibrate on about 30 local samples of known outcome:"
        f"\n  {_format_recalibration(**command)}"
    )


@register_message()
def describe_recalibration_suggested(**command: Any) -> str:
    return (
        "If they are the same kind of sample as the model's, on a very different platform, about "
        f"30 of known outcome can teach it that platform:\n  {_format_recalibration(**command)}"
    )


@register_message()
def describe_threshold_uncertainty(measure: str, target: float, n_samples: int) -> str:
    from scipy.special import betaincinv

    # The coverage of an order statistic has a beta distribution.
    low, high = betaincinv((n_samples + 1) * target, (n_samples + 1) * (1 - target), [0.025, 0.975])
    return (
        f"at least {target:g} on average; from {n_samples} samples of the class, this threshold's "
        f"own {measure} may lie anywhere from {low:.2f} to {high:.2f} (95% interval)"
    )


@register_message()
def describe_local_performance_unclear(metric: str, estimate: Estimate) -> str:
    return (
        f"Warning: on the local samples the model's {METRIC_LABELS[metric]} is "
        f"{format_estimate(estimate)}, which may be chance. Recalibration does not improve it."
    )


@register_message()
def describe_unknown_classes(
    classes: Sequence[str], unknown: Sequence[str], class_pairs: Sequence[str]
) -> str:
    option = shlex.join(word for pair in class_pairs for word in ("--same-class", pair))
    return (
        f"The model's classes are {format_examples(classes, 10)}, so samples labelled "
        f"{format_examples(unknown)} are left out of the validation."
        + f" If they are the same classes, say so, as in: {option}"
        * bool(class_pairs)
    )


@register_message()
def describe_training_samples(
    count: int, total: int, is_left_out: bool, samples: Sequence[Sequence[str]]
) -> str:
    pairs = [new if new == old else f"{new} (as {old})" for new, old in samples]
    listed = f": {_format_samples(count, pairs)}" * bool(pairs)
    effect = "The metrics leave them out." if is_left_out else "Their results are optimistic."
    return (
        f"Warning: the model was trained on {count:,} of these {total:,} samples, or on near "
        f"copies{listed}. {effect}"
    )


@register_message()
def describe_training_groups(count: int, samples: Sequence[str]) -> str:
    return (
        f"Warning: the training set also has {'the groups ' * bool(samples)}"
        f"{_format_samples(count, samples, 'such group')}. If these are the same patients, the "
        "metrics are optimistic."
    )


@register_message()
def describe_training_suggested(
    train: Options,
    arguments: Sequence[str],
    options: Options,
    adjust: str | None,
    has_training_data: bool,
) -> str:
    opening = "For a model on the genes that they have"
    if train["portable"]:
        opening = "If they are the same kind of sample, from another lab or platform"
    where = "" if has_training_data else ", where the training data are"
    predict = format_command("predict", train["name"], *arguments, **options, adjust=adjust)
    return f"{opening}, run{where}:\n  {format_command('train', **train)}\n  {predict}"


@register_message()
def describe_annotation_suggested(model: str, arguments: Sequence[str], options: Options) -> str:
    spec = options.get("dataset", "new")
    name = spec.partition(":")[0]
    commands = [format_command("annotate", name, "PLATFORM_TABLE")]
    commands += [
        format_command("predict", model, dataset=spec, same_class=options.get("same_class"))
    ]
    if arguments:
        reading = {key: one for key, one in options.items() if key != "same_class"}
        is_unlabelled = not reading.keys() & {"label", "labels", "target", "time"}
        commands.insert(
            0, format_command("ingest", *arguments, **reading, unlabelled=is_unlabelled, name=name)
        )
    return (
        "If their ids are another platform's probes, give them gene symbols from its table. The "
        "training data may need the same." + "".join(f"\n  {command}" for command in commands)
    )
