-- One row per run and method: the least-squares fit behind `auc_regression`. For term k, a[k][6] is
-- the coefficient and -a[k][k] its variance, up to a factor; both are 0 if the term is left out.
-- a[6][6] is the residual variance. `by_genes` puts the gene count in place of significance.
create or replace macro auc_fits(by_genes := false) as table
    with observations as (
        select
            run_id,
            method,
            optimistic,
            1 / n_train as n,
            1 / case when by_genes then n_genes else significance end as s,
            standardized::double as z,
            fuzzy::double as f,
            auc as y
        from roc_cells
        where auc is not null and significance > 0
    ),

    -- Covariances bordered by the means are the cross-products, already swept on the intercept.
    matrices as (
        select
            run_id,
            method,
            optimistic,
            count(*) as n_cells,
            case when var_pop(y) > 1e-20 * avg(y) * avg(y) then var_pop(y) end as total_variance,
            [
                [-1, avg(n), avg(s), avg(z), avg(f), avg(y)],
                [0, var_pop(n), covar_pop(n, s), covar_pop(n, z), covar_pop(n, f), covar_pop(n, y)],
                [0, 0, var_pop(s), covar_pop(s, z), covar_pop(s, f), covar_pop(s, y)],
                [0, 0, 0, var_pop(z), covar_pop(z, f), covar_pop(z, y)],
                [0, 0, 0, 0, var_pop(f), covar_pop(f, y)],
                [0, 0, 0, 0, 0, var_pop(y)]
            ] as moments
        from observations
        group by run_id, method, optimistic
    )

    select
        * exclude (moments),
        sweep(moments) as a
    from matrices;
