-- Empty in the models of format 1, whose training sets were not searched for any.
alter table _store.models add column artefacts varchar[] default [];
