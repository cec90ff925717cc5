create table _store.models_pairs (
    model varchar not null,
    class varchar not null,
    rank integer not null,
    above varchar not null,
    below varchar not null,
    votes_needed integer
);
