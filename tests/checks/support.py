from dataclasses import replace

import numpy as np

from microsql.checks.verdict import decide_verdict
from microsql.data.clinical import FollowUp
from microsql.messages import tabulate_findings


def summarize_verdict(dataset, **options):
    """The word, and the code and subject of each finding that the verdict's sentence names."""
    verdict = decide_verdict(dataset, **options)
    concerns = verdict.concerns
    sentence = tabulate_findings(verdict.findings)["message"][0]
    assert all(repr(finding.subject) in sentence for finding in concerns if finding.subject)
    return verdict.word, *((finding.code, finding.subject) for finding in concerns)


def annotate(dataset, **columns):
    added = {
        name: tuple(None if cell == "nan" else cell for cell in map(str, cells))
        for name, cells in columns.items()
    }
    return replace(dataset, sample_annotations={**dataset.sample_annotations, **added})


def shift_genes(dataset, variable, seed=1):
    """Every gene gets a random slope on the standardised `variable`."""
    slopes = np.random.default_rng(seed).normal(0, 0.5, len(dataset.features))
    scores = (variable - np.mean(variable)) / np.std(variable)
    return replace(dataset, values=dataset.values + np.outer(scores, slopes))


def convert_outcome(dataset, kind):
    """The data set with an outcome of `kind` that closely follows its two classes."""
    rng, no_labels = np.random.default_rng(2), (None,) * len(dataset.samples)
    latent = 3.0 * dataset.codes + rng.normal(size=len(no_labels))
    if kind == "continuous":
        return replace(annotate(dataset, dose=latent), labels=no_labels, target="dose")
    if kind == "survival":
        dataset = annotate(
            dataset, months=np.exp(-latent), died=1 * (rng.random(len(latent)) < 0.9)
        )
        return replace(dataset, labels=no_labels, follow_up=FollowUp("months", "died", None))
    return dataset
