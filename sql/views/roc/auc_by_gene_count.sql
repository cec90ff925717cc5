-- One row per run and method: `auc_regression` with 1 / n_genes in place of 1 / significance.
-- Peterson and Coleman (2008) say that the number of genes explains AUC no better.
-- estimate: The coefficient of 1 / n_genes; NULL if the run has one gene count.
-- r_squared: The proportion of the variance of AUC that this fit explains.
-- r_squared_by_significance: The proportion that `auc_regression` explains, on the same cells.
-- count_explains_more: True if the first R2 is the larger; NULL if either term does not vary.
-- n_cells: The number of cells fitted.
create or replace view auc_by_gene_count as
select
    genes.run_id,
    genes.method,
    case when genes.a[3][3] < 0 then genes.a[3][6] end as estimate,
    1 - greatest(genes.a[6][6], 0) / genes.total_variance as r_squared,
    1 - greatest(usual.a[6][6], 0) / usual.total_variance as r_squared_by_significance,
    case
        when genes.a[3][3] < 0 and usual.a[3][3] < 0 then r_squared > r_squared_by_significance
    end as count_explains_more,
    genes.n_cells,
    genes.optimistic
from auc_fits(by_genes := true) as genes
inner join auc_fits() as usual on genes.run_id = usual.run_id and genes.method = usual.method;
