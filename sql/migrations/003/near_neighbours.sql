-- One row per sample: its cluster of near neighbours, and its term of the score when clusters are
-- kept in one fold.
create table _store.neighbour_scores (
    run_id integer not null,
    dataset varchar not null,
    position integer not null,
    cluster integer not null,
    score double not null
);

-- One row per comparison of that score with the usual one.
create table _store.neighbour_tests (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    metric varchar not null,
    n_clusters integer not null,
    score double not null,
    clustered_score double not null,
    p_value double not null
);
