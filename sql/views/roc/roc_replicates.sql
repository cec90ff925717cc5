-- One row per fit of a ROC study, including those of runs that are not yet done.
-- replicate: The split, counted from 0. All cells of a data set and fraction share it.
-- permuted: True for a null fit, whose training labels were permuted.
-- n_train: The number of training samples.
-- accuracy: The proportion of test samples classified correctly; NULL if the fit failed.
create or replace view roc_replicates as
select
    fits.run_id,
    fits.dataset,
    fits.method,
    fits.train_fraction,
    fits.n_train,
    fits.n_genes,
    fits.standardized,
    fits.fuzzy,
    fits.significance,
    fits.replicate,
    fits.permuted,
    fits.accuracy,
    runs.optimistic,
    runs.status
from _store.roc_replicates as fits
inner join _store.runs on fits.run_id = runs.run_id;
