-- The leaderboard of an `evaluate` run with intervals, one row per method. The highest scores are
-- optimistic; `evaluation` has the corrected figure.
-- label: The method in words, such as `linear SVM, 25 genes`.
-- classifier: The method in words, without its gene count.
-- n_genes: The median number of genes selected; NULL for `auto`, and where nothing selects.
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
-- std_error: The standard error of the balanced accuracy, C-index or R2.
-- is_winner: True for the method to use: `auto` unless another exceeds it by three standard errors,
-- else the highest balanced accuracy. A tie goes to the fewest genes.
-- ties_with_winner: True unless `method_differences` tells the recommended method from it.
-- is_smallest_panel: True for the fewest genes within one standard error of the recommended method.
create or replace view method_intervals as
select
    run_id,
    dataset,
    method,
    label,
    classifier,
    n_genes,
    accuracy,
    accuracy_low,
    accuracy_high,
    balanced_accuracy,
    balanced_accuracy_low,
    balanced_accuracy_high,
    auc,
    auc_low,
    auc_high,
    std_error,
    is_winner,
    ties_with_winner,
    is_smallest_panel,
    c_index,
    c_index_low,
    c_index_high,
    r2,
    r2_low,
    r2_high,
    rmse,
    rmse_low,
    rmse_high
from _store.method_estimates;
