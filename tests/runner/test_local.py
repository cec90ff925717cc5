import threading

from microsql.runner import local


def test_each_worker_sets_the_limit_on_blas_threads_for_itself(monkeypatch):
    limited = set()
    monkeypatch.setattr(local, "limit_blas_threads", lambda: limited.add(threading.get_ident()))
    together = threading.Barrier(3)

    def is_limited(_):
        together.wait()
        return threading.get_ident() in limited

    with local.create_worker_pool(3) as pool:
        assert all(pool.map(is_limited, range(3)))
