-- One row per data set and metric of an ensemble run, with a column for each method of Tables 4, 8,
-- 9 and 11 of Nanni, Brahnam and Lumini (2012). `leaderboard` has every method.
-- dataset: The data set's SPEC, or `(mean)` for the figures of `ensemble_means`.
-- metric: `accuracy` or `auc`, from 0 to 1.
-- fi: Fisher selection.
-- npe: NPE.
-- tw: The tree wavelet.
-- lu: Uniform LBP.
-- lr: Rotation-invariant uniform LBP.
-- lp3: LPQ of radius 3.
-- lp5: LPQ of radius 5.
-- lqpu: Uniform LQP.
-- lqpr: Rotation-invariant uniform LQP.
-- fus: The vote of fi, npe and tw.
-- wf: The weighted sum of fi, npe, tw and lp5.
-- liu2: One wavelet sub-band (a reconstruction).
-- oldtw: The earlier tree wavelet (a reconstruction).
-- rs_64: Random subspaces of 64 genes.
-- rs_128: Random subspaces of 128 genes.
-- rs_512: Random subspaces of 512 genes.
-- rs_half: Random subspaces of half the genes.
-- ffacsa2: FFacsa2 (a reconstruction).
-- fv: Local networks on the frontier between classes (a reconstruction).
create or replace view methods_by_dataset as
select
    run_id,
    dataset,
    metric,
    max(value) filter (where method = 'fi') as fi,
    max(value) filter (where method = 'npe') as npe,
    max(value) filter (where method = 'tw') as tw,
    max(value) filter (where method = 'lu') as lu,
    max(value) filter (where method = 'lr') as lr,
    max(value) filter (where method = 'lp3') as lp3,
    max(value) filter (where method = 'lp5') as lp5,
    max(value) filter (where method = 'lqpu') as lqpu,
    max(value) filter (where method = 'lqpr') as lqpr,
    max(value) filter (where method = 'fus') as fus,
    max(value) filter (where method = 'wf') as wf,
    max(value) filter (where method = 'liu2') as liu2,
    max(value) filter (where method = 'oldtw') as oldtw,
    max(value) filter (where method = 'rs_64') as rs_64,
    max(value) filter (where method = 'rs_128') as rs_128,
    max(value) filter (where method = 'rs_512') as rs_512,
    max(value) filter (where method = 'rs_half') as rs_half,
    max(value) filter (where method = 'ffacsa2') as ffacsa2,
    max(value) filter (where method = 'fv') as fv
from ensemble_results
group by run_id, dataset, metric;
