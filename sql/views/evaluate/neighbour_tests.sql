-- One row per data set of an `evaluate` run whose grouping is in doubt: the cross-validated score
-- with clusters of near neighbours kept in one fold, beside the usual one.
-- method: The method of both scores: `auto` if it ran, else the first.
-- metric: accuracy, c_index or r2.
-- n_clusters: The number of clusters, single samples among them.
-- score: The score on the run's own folds.
-- clustered_score: The score on folds that keep each cluster together.
-- p_value: Of a one-sided paired test that the score is lower on those folds.
create or replace view neighbour_tests as
select
    run_id,
    dataset,
    method,
    metric,
    n_clusters,
    score,
    clustered_score,
    p_value
from _store.neighbour_tests;
