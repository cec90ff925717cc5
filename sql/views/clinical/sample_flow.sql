-- One row per stage in the flow of a data set's samples through a finished run.
-- position: The order in which to read, from 1.
-- stage: `available`, `excluded`, `analysed`, `outcome` or, in an external validation, `tested`.
-- description: The reason for an exclusion, or the class, `event` or `censored` of an outcome.
-- n_samples: The number of samples. For `tested` it is the fewest that a test scored, as that
-- leaves out patients and classes according to its training set.
create or replace view sample_flow as
with samples_by_stage as (
    select
        run_id,
        dataset,
        unnest([1, 2]) as stage_number,
        unnest([null, reason]) as description
    from _store.left_out_samples
    union all
    select
        run_id,
        dataset,
        unnest([1, 3, 4]) as stage_number,
        unnest([
            null,
            null,
            coalesce(class, case when event then 'event' when not event then 'censored' end)
        ]) as description
    from _store.run_samples
),

counts as (
    select
        run_id,
        dataset,
        stage_number,
        description,
        count(*) as n_samples
    from samples_by_stage
    where stage_number != 4 or description is not null
    group by run_id, dataset, stage_number, description
    union all
    select
        run_id,
        tested_on as dataset,
        5 as stage_number,
        null as description,
        min(n_tested) as n_samples
    from _store.cohort_scores
    group by run_id, tested_on
)

select
    counts.run_id,
    counts.dataset,
    row_number() over (
        partition by counts.run_id, counts.dataset order by counts.stage_number, counts.description
    ) as position,
    list_extract(['available', 'excluded', 'analysed', 'outcome', 'tested'], counts.stage_number)
        as stage,
    counts.description,
    counts.n_samples
from counts
inner join _store.runs on counts.run_id = runs.run_id
where runs.status = 'done';
