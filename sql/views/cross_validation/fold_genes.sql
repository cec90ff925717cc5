-- One row per gene that a method selected in one training fold.
-- repeat: The repeat of the cross-validation, from 0.
-- fold: The fold that was held out, from 0.
-- rank: The gene's position in the selection, from 1.
create or replace view fold_genes as
select
    chosen.run_id,
    chosen.dataset,
    chosen.method,
    chosen.repeat,
    chosen.fold,
    generate_subscripts(chosen.features, 1) as rank,
    unnest(chosen.features) as feature
from _store.fold_genes as chosen
inner join _store.runs on chosen.run_id = runs.run_id
where runs.status = 'done';
