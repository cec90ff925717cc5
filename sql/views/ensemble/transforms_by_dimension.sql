-- One row per transform of an ensemble run: Tables 3 and 7
-- of Nanni, Brahnam and Lumini (2012), from `ensemble_means_by_size`.
-- transform: The named method, without its count.
-- accuracy_20: The mean accuracy with 20 dimensions, or as many as the data allow.
-- accuracy_30: The mean accuracy with 30 dimensions, or as many as the data allow.
-- accuracy_45: The mean accuracy with 45 dimensions, or as many as the data allow.
-- auc_20: The mean AUC with 20 dimensions, or as many as the data allow.
-- auc_30: The mean AUC with 30 dimensions, or as many as the data allow.
-- auc_45: The mean AUC with 45 dimensions, or as many as the data allow.
create or replace view transforms_by_dimension as
select
    run_id,
    family as transform,
    max(accuracy) filter (where size = 20) as accuracy_20,
    max(accuracy) filter (where size = 30) as accuracy_30,
    max(accuracy) filter (where size = 45) as accuracy_45,
    max(auc) filter (where size = 20) as auc_20,
    max(auc) filter (where size = 30) as auc_30,
    max(auc) filter (where size = 45) as auc_45
from ensemble_means_by_size
where kind = 'transform'
group by run_id, family;
