-- The methods paragraph of a run whose protocol the report can no longer derive from its settings.
-- Every migrated run has a row, in which NULL means that the study's own paragraph still holds.
create table _store.run_protocols (
    run_id integer not null,
    protocol varchar
);

-- `evaluate` of format 1 had no calibration, artefact checks or moderated t, and refitted its
-- methods on each permutation.
insert into _store.run_protocols
with old_runs as (
    select
        run_id,
        json_keys(settings, 'methods') as methods,
        json_transform(
            settings,
            '{"folds": "int", "repeats": "int", "inner_folds": "int", "permutations": "int",
              "leave_one_out": "boolean", "auc": "varchar"}'
        ) as given
    from _store.runs
    where study = 'evaluate' and regexp_matches(version, '^0\.[12]\.')
),

preparations as (
    select
        run_id,
        string_agg(format('{}: {}', dataset, preparation), ' ' order by dataset) as sentences
    from _store.headlines
    group by run_id
)

select
    old_runs.run_id,
    concat_ws(
        ' ',
        preparations.sentences,
        format(
            'We scored {} by {}.',
            array_to_string(old_runs.methods, ', '),
            if(
                old_runs.given.leave_one_out,
                'leave-one-out cross-validation',
                format(
                    'stratified cross-validation (up to {} folds; repeats: {})',
                    old_runs.given.folds,
                    old_runs.given.repeats
                )
            )
        ),
        'Preparation, gene selection and the classifier were fitted inside each training fold.',
        if(
            len(old_runs.methods) > 1,
            format(
                'The reported performance is that of choosing, by cross-validation with up to {} '
                || 'folds inside each training fold, the method with the best balanced accuracy.',
                old_runs.given.inner_folds
            ),
            null
        ),
        if(
            old_runs.given.auc != 'none',
            'The AUC is the one-versus-rest AUC, averaged over classes and folds.',
            null
        ),
        'The 95% confidence intervals are Wilson''s, at the variance of the corrected resampled',
        't-test (Nadeau and Bengio 2003), widened for the refitting of the model.',
        'Any learning curve is an inverse power law fitted to repeated hold-outs.',
        if(
            old_runs.given.permutations > 0,
            format(
                'The p-value is (b+1)/(m+1) (Phipson and Smyth 2010), where b of m = {} '
                || 'permutations of the labels, each with new folds and every method refitted, '
                || 'gave a best balanced accuracy as high as the true labels did.',
                old_runs.given.permutations
            ),
            null
        ),
        'Genes were tested by one-way analysis of variance, with the false discovery rate of',
        'Benjamini and Hochberg (1995).'
    ) as protocol
from old_runs
left join preparations on old_runs.run_id = preparations.run_id;

-- Format 2 had other confounding checks and another Cox model, and no pooling over cohorts.
insert into _store.run_protocols
select
    runs.run_id,
    case runs.study
        when 'evaluate'
            then concat_ws(
                ' ',
                'We evaluated the methods of the table Settings by cross-validation with the folds',
                'and repeats that it gives, with preprocessing, gene selection and any choice',
                'among methods inside each training set. Probabilities were calibrated on inner',
                'folds, and classes were assigned with equal priors. The 95% confidence intervals',
                'are Wilson''s, at the variance of the corrected resampled t-test (Nadeau and',
                'Bengio 2003), widened for refitting. Any permutation test took the most extreme',
                'of several measures of separation. The result was checked for confounding by',
                'batches, quality metrics and features unlike the others. Genes were tested by the',
                'moderated t-test (Smyth 2004). Any prognosis is from a one-step ridge-penalised',
                'Cox model, and the variance of its log hazard ratio was tripled to allow for',
                'cross-validation.'
            )
        when 'validate'
            then concat_ws(
                ' ',
                'Genes were matched between cohorts by id or symbol, and ranked within each',
                'sample. The methods of the table Settings were trained on each cohort, and on all',
                'but one, and tested on the others without the patients who were trained on. The',
                'cohort adjustment matched each gene''s mean and spread at class proportions that',
                'were estimated without labels. The 95% confidence intervals are Wilson''s, with',
                'DeLong''s variance for the AUC. Any prognosis is from a one-step ridge-penalised',
                'Cox model, with jackknife intervals.'
            )
    end as protocol
from _store.runs
where runs.run_id not in (select earlier.run_id from _store.run_protocols as earlier);
