"""The ensemble study's part of the methods paragraph."""

from microsql.report.methods import describe_cross_validation
from microsql.report.references import References
from microsql.report.source import Source
from microsql.report.words import format_quantity
from microsql.words import join_words

RECONSTRUCTED = ("ffacsa2", "sffs", "liu2", "oldtw", "fv")
CHOSEN_ELSEWHERE = ("tw", "oldtw", "fus", "wf")
LEVEL = 0.1


def describe_protocol(source: Source, references: References) -> list[str]:
    methods = source.settings["methods"]
    sentences = [
        f"Following Nanni, Brahnam and Lumini {references['nanni']}, we scored "
        f"{format_quantity(len(methods), 'method')} ({', '.join(methods)}) by "
        f"{describe_cross_validation(source)}, on the same folds. Scaling, gene selection, "
        "transforms and the tuning of classifiers were fitted inside each training fold."
    ]
    if any(notation.endswith("tuned_svm") for notation in methods.values()):
        sentences.append("An SVM's kernel and C were chosen by inner cross-validation.")
    if shipped := [name for name in CHOSEN_ELSEWHERE if name in methods]:
        sentences.append(
            f"The sub-bands and weights for {join_words(shipped)} were chosen on other data sets."
        )
    if source.settings["auc"] == "pooled":
        sentences.append("The AUC is that of the out-of-fold scores, pooled over folds.")
        if (source.inputs["n_classes"] > 2).any():
            sentences.append("With more than two classes it is the mean one-versus-rest AUC.")
    if rebuilt := [name for name in RECONSTRUCTED if name in {m.split("_")[0] for m in methods}]:
        sentences.append(f"Reconstructed from incomplete descriptions: {', '.join(rebuilt)}.")
    if len(methods) > 1:
        sentences.append("The agreement of two methods' errors is Yule's Q.")
    if len(methods) > 1 and len(source.inputs) > 1:
        sentences.append(
            "Across data sets, methods were compared by exact Wilcoxon signed-rank tests, and by "
            f"mean ranks with Nemenyi's critical difference {references['demsar']}, at level "
            f"{LEVEL:.2f}."
        )
    return [" ".join(sentences)]
