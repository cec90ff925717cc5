-- One row per sample of an `evaluate` run, over all methods and repeats. Where the rest are mostly
-- right, a sample that is nearly always wrong may be mislabelled.
-- n_predictions: How often it was tested.
-- error_rate: The proportion of those predictions that are incorrect.
-- mistaken_for: The most common wrong prediction; NULL if there is none.
-- suspect: True if at least 80% are wrong, most of its class is usually right, and its scores
--   lie further from its class than the overlap of the classes explains.
create or replace view sample_errors as
select
    run_id,
    dataset,
    sample,
    class,
    n_predictions,
    error_rate,
    mistaken_for,
    suspect
from _store.sample_errors;
