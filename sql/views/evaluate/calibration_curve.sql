-- One row per fifth of the probability scale in which `held_out_scores` has any.
-- class: The class whose probability is judged.
-- bin: From 0, for probabilities below 0.2, to 4.
-- n_samples: The samples in the bin, as a mean over the repeats.
-- mean_probability: Their mean probability.
-- observed: The proportion of them that have the class, which should be near `mean_probability`.
create or replace view calibration_curve as
with binned as (
    select
        run_id,
        dataset,
        scored_class,
        probability,
        class = scored_class as is_member,
        least(floor(5 * probability), 4)::integer as bin,
        count(distinct repeat) over (partition by run_id, dataset) as n_repeats
    from held_out_scores
)

select
    run_id,
    dataset,
    scored_class as class,
    bin,
    count(*) / any_value(n_repeats) as n_samples,
    avg(probability) as mean_probability,
    avg(is_member::integer) as observed
from binned
group by all;
