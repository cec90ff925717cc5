-- One row per run, method and term of the least-squares fit, over the method's cells, of
-- permutation AUC = b0 + b1 / n_train + b2 / significance + b3 standardized + b4 fuzzy.
-- estimate: The coefficient; NULL if the run does not vary the term apart from earlier ones.
-- std_error: Its standard error.
-- p_value: Its two-sided p-value. Descriptive only: cells share splits, and fuzzy cells repeat.
-- r_squared: The proportion of the variance of AUC that the whole fit explains.
-- n_cells: The number of cells fitted.
create or replace view auc_regression as
with terms as (
    select
        *,
        unnest(['intercept', 'inv_samples', 'inv_significance', 'standardized', 'fuzzy']) as term,
        unnest([1, 2, 3, 4, 5]) as k,
        greatest(a[6][6], 0) as residual_variance,
        nullif(n_cells - len(list_filter([1, 2, 3, 4, 5], lambda i: a[i][i] < 0)), 0) as freedom
    from auc_fits()
),

estimates as (
    select
        *,
        case when a[k][k] < 0 then a[k][6] end as estimate,
        sqrt(nullif(-a[k][k], 0) * residual_variance / freedom) as std_error
    from terms
)

select
    run_id,
    method,
    term,
    estimate,
    std_error,
    t_p_value(estimate / nullif(std_error, 0), freedom) as p_value,
    1 - residual_variance / total_variance as r_squared,
    n_cells,
    optimistic
from estimates
order by run_id, method, k;
