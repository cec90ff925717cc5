-- One row per gene pair of a model trained with `tsp`. A class gets a vote from each of its pairs
-- whose first gene is the higher in a sample, and half a vote from a tie.
-- model: The model, as in `models`.
-- class: The class that the pair votes for. Of two classes, only one has pairs.
-- rank: The pair's rank among that class's, from 1 for the best.
-- above: The gene that is the higher in that class.
-- below: The gene that it is compared with.
-- votes_needed: With two classes, the whole votes from which this one is predicted.
create or replace view model_pairs as
select
    model,
    class,
    rank,
    above,
    below,
    votes_needed
from _store.models_pairs;
