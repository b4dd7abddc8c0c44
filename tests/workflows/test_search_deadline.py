"""The time that a search is given."""

from types import SimpleNamespace

from w2v.workflows import tuning_search


def test_loading_the_library_takes_none_of_the_time(monkeypatch):
    clock = SimpleNamespace(seconds=0)
    new_study = tuning_search._new_study

    def slow_new_study():
        clock.seconds += 60
        return new_study()

    monkeypatch.setattr(tuning_search, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    monkeypatch.setattr(tuning_search, "_new_study", slow_new_study)
    assert tuning_search.search(lambda _settings, _progress: ("a model", 1.0), {}, {}, 2).model == "a model"
