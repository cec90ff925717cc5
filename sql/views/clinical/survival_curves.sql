-- Kaplan-Meier curves: one row per risk group and time at which one of its samples left.
-- risk_group: `high` or `low`.
-- time: In the units of the follow-up.
-- n_at_risk: The samples that were still followed just before it.
-- n_events: The events at that time.
-- n_censored: The samples whose follow-up ended then without one.
-- survival: The event-free survival probability just after it.
-- trained_on: In `validate`, the cohort that the model was trained on; else NULL.
create or replace view survival_curves as
with leavers as (
    select
        run_id,
        dataset,
        trained_on,
        risk_group,
        time,
        count(*) filter (where event) as n_events,
        count(*) filter (where not event) as n_censored
    from risk_groups
    group by run_id, dataset, trained_on, risk_group, time
),

steps as (
    select
        *,
        sum(n_events + n_censored) over (
            partition by run_id, dataset, trained_on, risk_group order by time desc
        )::bigint as n_at_risk
    from leavers
)

select
    run_id,
    dataset,
    risk_group,
    time,
    n_at_risk,
    n_events,
    n_censored,
    product(1 - n_events / n_at_risk) over (
        partition by run_id, dataset, trained_on, risk_group order by time
    ) as survival,
    trained_on
from steps;
