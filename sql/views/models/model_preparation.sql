-- One row per linear model: how a measured value x becomes the prepared value that
-- `model_coefficients` weighs.
-- model: The model, as in `models`.
-- formula: The prepared value, with its constants written in.
-- knee: The constant in `formula` below which the logarithm turns into a straight line.
-- size: What `size` is in `formula`: `1`; the sample's `mean absolute value` over all genes in
-- `model_features`; or its `median ratio` to `reference` there. That is the median of
-- x / reference over the half of the genes with reference > 0 where x * reference is largest.
-- For Ct and protein levels, x is first turned into the abundance that `formula` divides by size,
-- which is 0 for a non-detect. The `median ratio of detected genes` is over all of those with
-- an abundance and a reference above 0.
create or replace view model_preparation as
select
    model,
    formula,
    knee,
    size
from _store.models_preparation;
