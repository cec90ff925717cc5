-- One row per covariate of a run.
-- covariate: The sample annotation.
-- kind: `number` or `category`.
-- n_missing: The samples with a class that lack it.
-- gives_class_away: Whether it alone separates the classes, with an AUC of at least 0.98.
-- position: Its position in `covariates`, from 0.
create or replace view run_covariates as
select
    run_id,
    dataset,
    covariate,
    kind,
    n_missing,
    gives_class_away,
    position
from _store.run_covariates;
