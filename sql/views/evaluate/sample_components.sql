-- One row per sample of an `evaluate` run: principal components of the prepared, centred values of
-- all genes.
-- pc1: The sample's score on the first component.
-- pc2: Its score on the second.
-- pc1_share: The proportion of the variance on the first component.
-- pc2_share: The proportion on the second.
create or replace view sample_components as
select
    run_id,
    dataset,
    sample,
    pc1,
    pc2,
    pc1_share,
    pc2_share
from _store.sample_components;
