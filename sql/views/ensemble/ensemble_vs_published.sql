-- One row per figure that both an ensemble run and `published_ensemble` have. Data sets are matched
-- by name. Expect agreement within sampling noise at best: the paper's folds are unknown.
-- paper_table: The table of Nanni, Brahnam and Lumini (2012).
-- dataset: The data set's SPEC, or `(mean)`: ours is over the run's data sets, theirs over nine.
-- method: The method or, for Yule's Q, the pair.
-- metric: `accuracy`, `auc` or `yule_q`.
-- ours: The run's figure.
-- published: The paper's.
-- difference: Ours minus the paper's.
-- reconstructed: True where the method's formulas or settings were not published, so ours differs.
create or replace view ensemble_vs_published as
with ours as (
    select
        run_id,
        dataset,
        method,
        metric,
        value
    from ensemble_results
    union all
    select
        yule_q.run_id,
        yule_q.dataset,
        yule_q.method || ' vs ' || yule_q.other_method as method,
        'yule_q' as metric,
        yule_q.q as value
    from yule_q
    inner join _store.runs on yule_q.run_id = runs.run_id
    where runs.study = 'ensemble'
)

select
    ours.run_id,
    paper.paper_table,
    ours.dataset,
    ours.method,
    ours.metric,
    ours.value as ours,
    paper.value as published,
    ours.value - paper.value as difference,
    split_part(ours.method, '_', 1) in ('ffacsa2', 'sffs', 'liu2', 'oldtw', 'fv') as reconstructed
from ours
inner join published_ensemble as paper
    on ours.dataset = paper.dataset and ours.method = paper.method and ours.metric = paper.metric;
