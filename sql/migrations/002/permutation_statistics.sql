-- What a permutation test's scores are. Format 1 had only the best method's balanced accuracy.
alter table _store.permutation_tests add column statistic varchar default 'balanced accuracy';
