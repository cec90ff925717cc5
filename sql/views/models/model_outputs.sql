-- One row per column of `predict` that follows from a model's `risk` or `predicted` value.
-- model: The model, as in `models`.
-- output: `predicted_low`, `predicted_high` or `survival_probability`.
-- formula: The column as an SQL expression, with its constants written in.
create or replace view model_outputs as
select
    model,
    output,
    formula
from _store.models_outputs;
