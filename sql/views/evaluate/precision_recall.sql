-- One row per point of the headline method's precision-recall curve, from `held_out_scores`.
-- class: The predicted class.
-- threshold: The lowest probability that is predicted positive.
-- recall: The proportion of the class that is predicted positive, which is the sensitivity.
-- precision: The proportion of the positive predictions that are correct, at the data set's own
-- class proportions.
create or replace view precision_recall as
with steps as (
    select
        run_id,
        dataset,
        scored_class,
        probability,
        count(*) as n_calls,
        count(*) filter (class = scored_class) as n_hits
    from held_out_scores
    group by all
)

select
    run_id,
    dataset,
    scored_class as class,
    probability as threshold,
    sum(n_hits) over above / sum(n_hits) over curve as recall,
    sum(n_hits) over above / sum(n_calls) over above as precision
from steps
window
    curve as (partition by run_id, dataset, scored_class),
    above as (partition by run_id, dataset, scored_class order by probability desc);
