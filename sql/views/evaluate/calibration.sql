-- One row per class of an `evaluate` run: how good the headline method's held-out probabilities
-- are. Of two classes it has the positive one.
-- class: The class whose probability is judged.
-- share: Its proportion of the samples, which is also the average precision by chance.
-- mean_probability: The mean of its probability, which should be near `share`.
-- brier: The mean square of the probability minus the outcome (1 or 0). Lower is better.
-- baseline_brier: The Brier score of always giving `share`.
-- slope: The calibration slope, of the outcome on the log odds: below 1 is overconfident, and above
-- 1 underconfident. NULL if the classes do not overlap.
-- slope_low: The lower limit of the 95% confidence interval of `slope`.
-- slope_high: The upper limit of the 95% confidence interval of `slope`.
-- average_precision: The area under the curve in `precision_recall`.
create or replace view calibration as
select
    run_id,
    dataset,
    class,
    share,
    mean_probability,
    brier,
    share * (1 - share) as baseline_brier,
    slope,
    slope_low,
    slope_high,
    average_precision
from _store.calibrations;
