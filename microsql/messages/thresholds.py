"""Decision thresholds, predictive values and calibration."""

from microsql.messages.numbers import Estimate, format_estimate
from microsql.messages.registry import register_message


@register_message()
def describe_threshold_unattainable(measure: str, target: float, n_samples: int) -> str:
    return (
        f"A threshold set on {n_samples} training samples of a class can be expected to give a "
        f"{measure} of at most {n_samples / (n_samples + 1):.2f}, not {target:g}."
    )


@register_message("threshold")
def describe_decision_threshold(
    subject: str, measure: str, target: float, sensitivity: Estimate, specificity: Estimate
) -> str:
    return (
        f"With the decision threshold for {subject} set inside each training set for a {measure} "
        f"of {target:g}, held-out samples have a sensitivity of {format_estimate(sensitivity)} and "
        f"a specificity of {format_estimate(specificity)}."
    )


@register_message("predictive values")
def describe_predictive_values(
    subject: str, prevalence: float, ppv: Estimate, npv: Estimate
) -> str:
    return (
        f"Where {100 * prevalence:g}% of samples are {subject}, the positive predictive value is "
        f"{format_estimate(ppv)} and the negative predictive value {format_estimate(npv)}."
    )


@register_message("calibration")
def describe_calibration(brier: float, prevalence: float, slope: Estimate) -> str:
    score = (
        f"The predicted probabilities have a Brier score of {brier:.3f}, against "
        f"{prevalence * (1 - prevalence):.3f} for the prevalence alone"
    )
    if slope is None:
        return f"{score}."
    return f"{score}, and a calibration slope of {format_estimate(slope)}, where 1 is ideal."
