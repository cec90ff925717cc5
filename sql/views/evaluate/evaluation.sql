-- One row per data set of an `evaluate` run: the headline. Its scores come from selecting a method
-- inside each training set, so they are corrected for model selection. Intervals include the
-- variance of refitting.
-- verdict: `signal` or `chance` by the permutation test, `untested` without one, or `confounded` if
-- an artefact can explain the score.
-- method: The recommended method: see `method_intervals.is_winner`.
-- label: The recommended method in words.
-- accuracy: The proportion of predictions that are correct.
-- accuracy_low: The lower limit of the 95% confidence interval of `accuracy`.
-- accuracy_high: The upper limit of the 95% confidence interval of `accuracy`.
-- balanced_accuracy: The mean over classes of the proportion of the class that is predicted
-- correctly.
-- balanced_accuracy_low: The lower limit of the 95% confidence interval of `balanced_accuracy`.
-- balanced_accuracy_high: The upper limit of the 95% confidence interval of `balanced_accuracy`.
-- auc: The mean one-versus-rest AUC within folds; NULL for leave-one-out, and if a fit failed.
-- auc_low: The lower limit of the 95% confidence interval of `auc`.
-- auc_high: The upper limit of the 95% confidence interval of `auc`.
-- majority_class: The largest class.
-- baseline_accuracy: The accuracy of always predicting the largest class.
-- uncorrected_accuracy: The recommended method's own accuracy, which is optimistic.
-- uncorrected_balanced_accuracy: The same for balanced accuracy.
-- p_value: As in `permutation_tests`; NULL without permutations.
-- panel_method: The method with the fewest genes within one standard error of the recommended
-- method, if any.
-- panel_genes: Its number of genes.
-- baseline_rmse: The RMSE of always predicting the training mean.
-- preparation: A sentence on how the values were prepared.
create or replace view evaluation as
select
    headlines.run_id,
    headlines.dataset,
    winner.method,
    winner.label,
    headlines.accuracy,
    headlines.accuracy_low,
    headlines.accuracy_high,
    headlines.balanced_accuracy,
    headlines.balanced_accuracy_low,
    headlines.balanced_accuracy_high,
    headlines.auc,
    headlines.auc_low,
    headlines.auc_high,
    headlines.majority_class,
    headlines.baseline_accuracy,
    winner.accuracy as uncorrected_accuracy,
    winner.balanced_accuracy as uncorrected_balanced_accuracy,
    tests.p_value,
    panel.method as panel_method,
    panel.n_genes as panel_genes,
    headlines.preparation,
    case
        when headlines.verdict is not null then headlines.verdict
        when tests.p_value is null then 'untested'
        when tests.p_value < 0.05 then 'signal'
        else 'chance'
    end as verdict,
    headlines.c_index,
    headlines.c_index_low,
    headlines.c_index_high,
    headlines.r2,
    headlines.r2_low,
    headlines.r2_high,
    headlines.rmse,
    headlines.rmse_low,
    headlines.rmse_high,
    headlines.baseline_rmse
from _store.headlines
inner join _store.method_estimates as winner
    on headlines.run_id = winner.run_id and headlines.dataset = winner.dataset and winner.is_winner
left join _store.method_estimates as panel
    on
        headlines.run_id = panel.run_id
        and headlines.dataset = panel.dataset
        and panel.is_smallest_panel
left join _store.permutation_tests as tests
    on headlines.run_id = tests.run_id and headlines.dataset = tests.dataset;
