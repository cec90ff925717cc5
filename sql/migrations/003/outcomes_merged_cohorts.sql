-- `merge` used to store each sample's data set of origin only as the annotation `source` and as
-- the start of its batch.
update _store.samples set cohort = origins.value
from (
    select
        annotations.dataset,
        annotations.position,
        annotations.value
    from _store.annotations as annotations
    inner join _store.samples as members
        on annotations.dataset = members.dataset and annotations.position = members.position
    where annotations.axis = 'sample' and annotations.annotation = 'source'
    qualify
        bool_and(coalesce(starts_with(members.batch || '/', annotations.value || '/'), false))
            over (partition by annotations.dataset)
        and bool_or(
            split_part(annotations.value, ':', 1) in (
                select known.dataset from _store.datasets as known
            )
        ) over (partition by annotations.dataset)
) as origins
where samples.dataset = origins.dataset and samples.position = origins.position;
