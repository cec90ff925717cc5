-- One row per training size of an `evaluate` run: the measured score, and an inverse power law with
-- its band. Everything is refitted on each training set.
-- method: The method of the curve: `auto` if it ran, else the first.
-- n_train: The number of training samples; a mean where groups make it vary.
-- metric: What is measured: accuracy, c_index or r2.
-- score: The measured value of that metric; NULL at sizes that are only fitted.
-- accuracy: The same, for classes only.
-- fitted: The score on the fitted curve; NULL with fewer than three measured sizes.
-- fitted_low: The lower limit of its 95% credible band.
-- fitted_high: The upper limit of its 95% credible band.
-- extrapolated: True beyond the largest measured size.
create or replace view learning_curve as
select
    points.run_id,
    points.dataset,
    plans.method,
    points.n_train,
    plans.metric,
    points.accuracy as score,
    case when plans.metric = 'accuracy' then points.accuracy end as accuracy,
    points.fitted,
    points.fitted_low,
    points.fitted_high,
    points.n_train > max(case when points.accuracy is not null then points.n_train end)
        over (partition by points.run_id, points.dataset) as extrapolated
from _store.curve_points as points
inner join _store.sample_size_plans as plans
    on points.run_id = plans.run_id and points.dataset = plans.dataset;
