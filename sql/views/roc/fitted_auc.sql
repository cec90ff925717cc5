-- One row per run, method, training size, significance and transform: the permutation AUC that
-- `auc_regression` predicts.
-- n_train: From 1 to 50, or to the run's largest training size if that is more.
-- significance: 50 or 500.
-- auc: The fitted permutation AUC, clipped to [0, 1].
-- extrapolated: True outside the sizes, significances or transforms of the run's cells.
create or replace view fitted_auc as
with spans as (
    select
        run_id,
        min(n_train) as fewest,
        max(n_train) as most,
        min(significance) as weakest,
        max(significance) as strongest,
        -- A bit for each transform that the run had.
        bit_or(1 << (2 * fuzzy::int + standardized::int)) as transforms
    from roc_cells
    group by run_id
),

settings (significance, fuzzy, standardized) as (
    values
    (50, false, false), (50, false, true), (50, true, false), (50, true, true),
    (500, false, false), (500, false, true), (500, true, false), (500, true, true)
),

points as (
    select
        fits.*,
        spans.fewest,
        spans.most,
        spans.weakest,
        spans.strongest,
        spans.transforms,
        settings.*,
        unnest(generate_series(1, greatest(50, ceil(spans.most)::integer))) as n_train
    from auc_fits() as fits
    inner join spans on fits.run_id = spans.run_id
    cross join settings
)

select
    run_id,
    method,
    n_train,
    significance,
    standardized,
    fuzzy,
    least(1, greatest(
        0,
        a[1][6] + a[2][6] / n_train + a[3][6] / significance
        + a[4][6] * standardized::int + a[5][6] * fuzzy::int
    )) as auc,
    n_train not between fewest and most
    or significance not between weakest and strongest
    or transforms & (1 << (2 * fuzzy::int + standardized::int)) = 0 as extrapolated,
    optimistic
from points;
