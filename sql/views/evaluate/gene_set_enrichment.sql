-- One row per gene set of an `evaluate` run; with more than two classes, one per set and class.
-- Tests are over all samples, and allow for correlation between genes, and for groups, batches and
-- covariates. A confounded run has none.
-- gene_set: Its name in the file `gene_sets`, or else a GO biological process.
-- class: The class that `direction` refers to; NULL for survival or a continuous outcome.
-- size: The number of its genes that the data have and that vary.
-- direction: `up` or `down` in that class, or with a higher risk or value.
-- t: The t statistic of the set's mean standardised level, relative to that of all genes.
-- p_value: Two-sided, of `t`.
-- fdr: Benjamini and Hochberg's false discovery rate, among all sets and classes.
-- leading_genes: Up to ten of its genes that move most in its direction, strongest first.
-- redundant_with: For a significant set, a more significant one of the same direction with which it
-- shares half of the smaller one's genes; else NULL.
create or replace view gene_set_enrichment as
select
    tests.run_id,
    tests.dataset,
    tests.gene_set,
    tests.class,
    tests.size,
    tests.direction,
    tests.t,
    tests.p_value,
    tests.fdr,
    tests.leading_genes,
    tests.redundant_with
from _store.gene_set_tests as tests
inner join _store.headlines
    on tests.run_id = headlines.run_id and tests.dataset = headlines.dataset
where headlines.verdict is distinct from 'confounded';
