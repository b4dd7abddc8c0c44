"""Work on threads, and the limits of a container."""

import math
import threading

import numpy as np
import pytest

from w2v import threads
from w2v.threads import available_memory


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        ("0::/a/b", {"a/memory.max": "5000", "a/b/memory.max": "max"}, 5000),
        ("0::/outside", {"memory.max": "7000"}, 7000),
        ("4:memory:/a\n3:cpu:/b", {"memory/a/memory.limit_in_bytes": "9000"}, 9000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, math.inf),
    ],
)
def test_a_containers_memory_limit(groups, limits, expected, tmp_path):
    contents = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    contents["proc/self/cgroup"] = groups
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert available_memory(tmp_path) == min(expected, available_memory(tmp_path / "no container"))


@pytest.mark.parametrize("parts", [0, 1, 2, 50])
def test_the_parts_cover_every_index_once(parts):
    visits = np.zeros(101, int)

    def visit(part):
        visits[part] += 1

    threads.in_parts(visit, len(visits), parts)
    assert visits.tolist() == [1] * len(visits)


def test_the_caller_does_the_parts_that_no_helper_claims(monkeypatch):
    monkeypatch.setattr(threads, "available_cores", lambda: 3)
    monkeypatch.setattr(threads, "ask_for_help", lambda task, helpers: None)
    done = []
    threads.in_parts(done.append, 6, 3)
    assert done == [slice(0, 2), slice(2, 4), slice(4, 6)]


def test_the_error_of_a_helper_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(threads, "available_cores", lambda: 2)
    both_have_a_part = threading.Barrier(2, timeout=60)
    caller = threading.current_thread()

    def fail_on_the_helper(part):
        both_have_a_part.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        threads.in_parts(fail_on_the_helper, 2, 2)


@pytest.mark.parametrize("items", [0, 1, 2, 20])
@pytest.mark.parametrize("thread_count", [1, 3])
def test_results_keep_their_order(items, thread_count):
    assert list(threads.map_in_order(str, range(items), thread_count)) == list(map(str, range(items)))
