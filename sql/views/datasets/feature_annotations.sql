-- One row per feature and annotation.
-- annotation: The annotation's name, such as `symbol`.
-- value: The annotation's text; NULL where the feature has none.
create or replace view feature_annotations as
select
    annotated.dataset,
    annotated.feature,
    annotations.annotation,
    annotations.value
from _store.annotations
inner join _store.features as annotated
    on annotations.dataset = annotated.dataset and annotations.position = annotated.position
where annotations.axis = 'feature' and annotated.part = 0;
