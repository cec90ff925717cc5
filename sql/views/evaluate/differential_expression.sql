-- One row per gene of an `evaluate` run: the positive class against the other. With more classes,
-- one row per gene and class, against the mean of the others. For survival or a continuous outcome,
-- the change is per standard deviation of its log-rank or normal score. Tests are over all samples,
-- allow for batches and paired patients, and count a patient once for each class. A confounded run
-- has none.
-- symbol: The gene's symbol, where it is known and differs from `feature`.
-- class: The class in which a positive fold change means a higher level.
-- log2_fold_change: The difference of mean log2 levels. Logged data are taken to be in base 2.
-- moderated_t: The t statistic, with the gene's variance moderated toward that of all genes.
-- p_value: Two-sided, of `moderated_t`; NULL if the gene has too few values.
-- fdr: Benjamini and Hochberg's false discovery rate, among all genes.
create or replace view differential_expression as
select
    tests.run_id,
    tests.dataset,
    tests.feature,
    tests.symbol,
    tests.class,
    tests.log2_fold_change,
    tests.moderated_t,
    tests.p_value,
    tests.fdr
from _store.gene_differences as tests
inner join _store.headlines
    on tests.run_id = headlines.run_id and tests.dataset = headlines.dataset
where headlines.verdict is distinct from 'confounded';
