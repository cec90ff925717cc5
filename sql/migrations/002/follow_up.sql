-- As JSON: the annotations that hold a data set's follow-up, and its horizon.
alter table _store.datasets add column follow_up varchar;
