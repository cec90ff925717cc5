-- One row per finding of a run. `details` has its values as JSON, and `message` is rendered from
-- them. `cohort` is set where `validate`, whose rows are all under its first data set, judges one.
-- `anonymous_message` has no sample ids.
create table _store.findings (
    run_id integer not null,
    dataset varchar not null,
    cohort varchar,
    position integer not null,
    code varchar not null,
    subject varchar,
    topic varchar not null,
    message varchar not null,
    anonymous_message varchar,
    details varchar
);
