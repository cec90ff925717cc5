"""The named methods of Nanni, Brahnam and Lumini (2012)."""

from microsql.methods.core.registry import register_pipeline

SCALED = "impute+minmax"
SELECTORS = {
    "fi": "fisher",
    "gi": "gini",
    "mr": "mrmr",
    "tt": "ttest",
    "sb": "sbmlr",
    "ffacsa2": "ffacsa",
    "svmrfe": "rfe",
    "sffs": "floating",
}
TEXTURES = {
    "lu": "lbp(mapping=u2)",
    "lr": "lbp(mapping=riu2)",
    "lp3": "lpq(radius=3)",
    "lp5": "lpq(radius=5)",
    "lqpu": "lqp(mapping=u2)",
    "lqpr": "lqp(mapping=riu2)",
}

# The largest count has the bare name, and comes first: the others reuse its search.
PAPER_PIPELINES = {
    **{
        name + suffix: f"{SCALED}+{step}({genes})+tuned_svm"
        for name, step in SELECTORS.items()
        for suffix, genes in (("", 450), ("_300", 300), ("_150", 150))
    },
    **{
        name + suffix: f"{SCALED}+fisher(1000)+{name}_map({dimensions})+tuned_svm"
        for name in ("lle", "olda", "onpp", "npe")
        for suffix, dimensions in (("", 45), ("_30", 30), ("_20", 20))
    },
    **{name: f"{SCALED}+fisher(900)+{step}" for name, step in TEXTURES.items()},
    **{
        f"rs_{genes or 'half'}": f"{SCALED}+random_subspace({genes})" for genes in (64, 128, 512, 0)
    },
    "tw": "impute+wavelet_vote",
    "oldtw": "impute+wavelet_sum",
    "liu2": "impute+wavelet(db7, 2, detail)+tuned_svm",
    "fv": f"{SCALED}+fisher(500)+fvqit",
    "fus": "vote([fi, npe, tw])",
    "wf": "weighted_fusion",
}

for name, notation in PAPER_PIPELINES.items():
    register_pipeline(name, notation)
