-- The headline of an `evaluate` run as one table: a row per measure, beside what a prediction
-- without the genes would give.
-- position: The order in which to read, from 1.
-- measure: Accuracy, balanced accuracy, AUC, sensitivity or specificity; R2 or RMSE; or C-index,
-- time-dependent AUC or Brier score, the last two at `prognosis.horizon`.
-- class: The class, for sensitivity and specificity.
-- estimate: Corrected for model selection, as in `evaluation`.
-- low: The lower limit of its 95% confidence interval.
-- high: The upper limit.
-- baseline: The measure for the largest class, the training mean or the Kaplan-Meier estimate.
create or replace view headline_measures as
with overall as (
    select
        headlines.*,
        run_datasets.n_classes
    from _store.headlines
    inner join run_datasets
        on headlines.run_id = run_datasets.run_id and headlines.dataset = run_datasets.dataset
),

by_class as (
    select
        classes.*,
        (classes.class = headlines.majority_class)::double as is_majority
    from _store.class_estimates as classes
    inner join _store.headlines
        on classes.run_id = headlines.run_id and classes.dataset = headlines.dataset
),

measures as (
    select
        run_id,
        dataset,
        null as class,
        unnest([2, 1, 3]) as place,
        unnest(['accuracy', 'balanced accuracy', 'AUC']) as measure,
        unnest([accuracy, balanced_accuracy, auc]) as estimate,
        unnest([accuracy_low, balanced_accuracy_low, auc_low]) as low,
        unnest([accuracy_high, balanced_accuracy_high, auc_high]) as high,
        unnest([baseline_accuracy, 1 / n_classes, 0.5]) as baseline
    from overall
    where n_classes > 0
    union all
    select
        run_id,
        dataset,
        null as class,
        unnest([1, 2]) as place,
        unnest(['R2', 'RMSE']) as measure,
        unnest([r2, rmse]) as estimate,
        unnest([r2_low, rmse_low]) as low,
        unnest([r2_high, rmse_high]) as high,
        unnest([0, baseline_rmse]) as baseline
    from overall
    where r2 is not null
    union all
    select
        overall.run_id,
        overall.dataset,
        null as class,
        unnest([1, 2, 3]) as place,
        unnest(['C-index', 'time-dependent AUC', 'Brier score']) as measure,
        unnest([overall.c_index, prognoses.horizon_auc, briers.brier]) as estimate,
        unnest([overall.c_index_low, prognoses.horizon_auc_low, briers.brier_low]) as low,
        unnest([overall.c_index_high, prognoses.horizon_auc_high, briers.brier_high]) as high,
        unnest([0.5, 0.5, briers.baseline_brier]) as baseline
    from overall
    inner join _store.prognoses
        on overall.run_id = prognoses.run_id and overall.dataset = prognoses.dataset
    left join _store.brier_scores as briers
        on overall.run_id = briers.run_id and overall.dataset = briers.dataset
    where overall.c_index is not null
    union all
    select
        run_id,
        dataset,
        class,
        unnest([4, 5]) as place,
        unnest(['sensitivity', 'specificity']) as measure,
        unnest([sensitivity, specificity]) as estimate,
        unnest([sensitivity_low, specificity_low]) as low,
        unnest([sensitivity_high, specificity_high]) as high,
        unnest([is_majority, 1 - is_majority]) as baseline
    from by_class
)

select
    run_id,
    dataset,
    row_number() over (partition by run_id, dataset order by class nulls first, place) as position,
    measure,
    class,
    estimate,
    low,
    high,
    baseline
from measures;
