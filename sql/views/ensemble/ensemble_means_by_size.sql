-- The rows of `ensemble_means` for the selectors and transforms that come in three sizes.
-- kind: `selector` or `transform`.
-- family: The named method, without its count.
-- size: The genes or dimensions asked for. A small data set may allow fewer.
-- accuracy: The mean accuracy, from 0 to 1.
-- auc: The mean AUC.
create or replace view ensemble_means_by_size as
select
    means.run_id,
    means.method,
    kinds.kind,
    split_part(means.method, '_', 1) as family,
    coalesce(try_cast(split_part(means.method, '_', 2) as integer), kinds.largest) as size,
    means.accuracy,
    means.auc
from ensemble_means as means
inner join (
    values
    ('selector', '(fi|gi|mr|tt|sb|ffacsa2|svmrfe|sffs)(_150|_300)?', 450),
    ('transform', '(lle|olda|onpp|npe)(_20|_30)?', 45)
) as kinds (kind, pattern, largest) on regexp_full_match(means.method, kinds.pattern);
