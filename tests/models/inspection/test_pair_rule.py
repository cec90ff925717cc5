import numpy as np

import microsql
from tests.support import simulate_dataset, store


def test_a_stored_rule_gives_the_models_calls_by_hand(tmp_path):
    warehouse, dataset = microsql.open(tmp_path / "w.duckdb"), simulate_dataset((24, 10), shift=0.8)
    store(warehouse, "d", dataset)
    receipt = warehouse.train("d", name="m", method="tsp")
    pairs = warehouse.sql("select above, below, votes_needed from model_pairs order by rank").rows()
    gene = dict(zip(dataset.features, dataset.values.T, strict=True))
    votes = sum(gene[above] > gene[below] for above, below, _ in pairs)
    called = warehouse.predict("m", dataset="d").samples["predicted"]
    assert called.to_list() == list(np.where(votes >= pairs[0][2], "c1", "c0"))
    assert f"c1 with {pairs[0][2]} or more of ({pairs[0][0]} > {pairs[0][1]}" in str(receipt)
    warehouse.delete("model", "m", compact=False)
    assert warehouse.sql("from model_pairs").is_empty()
