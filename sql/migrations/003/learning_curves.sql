-- What a learning curve measures. The columns `accuracy`, `target_accuracy` and `is_right` of the
-- curve's tables hold values of this metric.
alter table _store.sample_size_plans add column metric varchar default 'accuracy';
