-- One row per data set of an `evaluate` run with `covariates`: three models on the same folds.
-- auc_covariates: Of a logistic regression on the covariates alone.
-- auc_genes: Of `gene_method`, without the covariates.
-- auc_both: Of the covariates and the genes together, which is the method `adjusted`.
-- p_value: Of the genes given the covariates, by permutation. NULL with too few samples.
-- gain: `score_both` minus `score_covariates`.
-- n_tested: The samples behind `p_value`, which are those that have every covariate.
-- n_permutations: The permutations behind `p_value`.
-- gene_method: `auto`, or else the run's first method.
-- gain_low: The lower limit of the 95% confidence interval of `gain`.
-- gain_high: The upper limit of the 95% confidence interval of `gain`.
-- auc_covariates_low: The lower limit of the 95% confidence interval of `auc_covariates`.
-- auc_covariates_high: The upper limit of the 95% confidence interval of `auc_covariates`.
-- auc_genes_low: The lower limit of the 95% confidence interval of `auc_genes`.
-- auc_genes_high: The upper limit of the 95% confidence interval of `auc_genes`.
-- auc_both_low: The lower limit of the 95% confidence interval of `auc_both`.
-- auc_both_high: The upper limit of the 95% confidence interval of `auc_both`.
-- metric: `auc`, `c_index` or `r2`. The `score` columns and `gain` are in it, and the `auc`
-- columns are NULL unless the outcome is a class.
-- score_covariates: Of the covariates alone.
-- score_covariates_low: The lower limit of its 95% confidence interval.
-- score_covariates_high: The upper limit.
-- score_genes: Of the genes alone.
-- score_genes_low: The lower limit of its 95% confidence interval.
-- score_genes_high: The upper limit.
-- score_both: Of both together.
-- score_both_low: The lower limit of its 95% confidence interval.
-- score_both_high: The upper limit.
create or replace view added_value as
select
    scores.run_id,
    scores.dataset,
    case when scores.metric = 'auc' then scores.score_covariates end as auc_covariates,
    case when scores.metric = 'auc' then scores.score_genes end as auc_genes,
    case when scores.metric = 'auc' then scores.score_both end as auc_both,
    tests.p_value,
    scores.gain,
    scores.gain_low,
    scores.gain_high,
    case when scores.metric = 'auc' then scores.score_covariates_low end as auc_covariates_low,
    case when scores.metric = 'auc' then scores.score_covariates_high end as auc_covariates_high,
    case when scores.metric = 'auc' then scores.score_genes_low end as auc_genes_low,
    case when scores.metric = 'auc' then scores.score_genes_high end as auc_genes_high,
    case when scores.metric = 'auc' then scores.score_both_low end as auc_both_low,
    case when scores.metric = 'auc' then scores.score_both_high end as auc_both_high,
    tests.n_tested,
    tests.n_permutations,
    scores.gene_method,
    scores.metric,
    scores.score_covariates,
    scores.score_covariates_low,
    scores.score_covariates_high,
    scores.score_genes,
    scores.score_genes_low,
    scores.score_genes_high,
    scores.score_both,
    scores.score_both_low,
    scores.score_both_high
from _store.added_values as scores
inner join _store.association_tests as tests
    on scores.run_id = tests.run_id and scores.dataset = tests.dataset
where tests.test = 'class given covariates';
