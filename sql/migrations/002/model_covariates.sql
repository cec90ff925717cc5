-- As JSON: the name of each covariate of a model, with its levels if it is a category.
alter table _store.models add column covariates varchar;
