-- One row per feature that a model was trained with.
-- model: The model, as in `models`.
-- needed: Whether a new sample must have the feature.
-- rank: Its position among the needed features, from 1: best first, where the method ranks them.
-- reference: Its typical count, where `model_preparation` takes a median ratio.
create or replace view model_features as
select
    features.model,
    features.feature,
    features.rank is not null as needed,
    features.rank,
    preparation.reference[features.position + 1] as reference
from _store.models_features as features
left join _store.models_preparation as preparation on features.model = preparation.model;
