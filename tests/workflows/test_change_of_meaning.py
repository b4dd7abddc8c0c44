"""`w2v.change` finds the words whose uses were swapped, and no others, however the corpora are given."""

import csv
import gzip
import inspect
import math
import pickle

import numpy as np
import pytest
from made_up_text import N_TOPICS, QUICK, WORDS, as_lines, as_prose, made_up, renamed, shuffled, with_names, with_swap

import w2v
from w2v.settings import CHANGE, SettingError

SWAPPED = {"aaing", "baing"}
STRICT = {"fdr": 0.01, **QUICK}
"""Builds round differently, so each draws its own false verdicts. The tests leave room for a few."""
FEW = 3


def changed(changes):
    return {each.word for each in changes.changed}


def assert_only_the_swap(changes):
    assert {each.word for each in changes.words[:2]} == SWAPPED
    assert changed(changes) >= SWAPPED
    assert len(changes.changed) <= len(SWAPPED) + FEW


def assert_calibrated(changes):
    assert sum(each.verdict != "no evidence" for each in changes) <= FEW
    assert np.mean([each.p <= 0.05 for each in changes]) < 0.13


@pytest.fixture(scope="module")
def old():
    return made_up(1)


@pytest.fixture(scope="module")
def new():
    return with_swap(made_up(2))


@pytest.fixture(scope="module")
def changes(old, new):
    return w2v.change(old, new, **QUICK)


def test_swapped_words_are_found_with_their_counts_and_neighbours(changes, old, new):
    assert_only_the_swap(changes)
    found = changes["aaing"]
    assert found.old_count == sum(sentence.count("aaing") for sentence in old)
    assert found.new_count == sum(sentence.count("aaing") for sentence in new)
    assert found.effect > 0.7
    assert {word[0] for word in found.before} == {"a"}
    assert {word[0] for word in found.after} == {"b"}
    assert abs(np.median([each.effect for each in changes])) < 0.01


def test_the_p_values_of_random_halves_are_uniform(old):
    changes = w2v.change(old, made_up(2), **QUICK)
    assert_calibrated(changes)
    assert 0.3 < np.mean([each.p <= 0.5 for each in changes]) < 0.65


def test_a_smaller_corpus_is_no_change():
    assert_calibrated(w2v.change(made_up(1, 6000), made_up(2, 600), **QUICK))


def test_other_frequencies_of_words_and_topics_are_no_change():
    """The contexts of "the" do follow the topics, but only as the whole text does."""
    shares = np.array([12, 12, 1, 1, 1, 1, 1, 1])
    old = made_up(1, 4000, shares / shares.sum())
    new = made_up(2, 4000, shares[::-1] / shares.sum())
    changes = w2v.change(old, new, **QUICK)
    assert changes["aaing"].old_count > 5 * changes["aaing"].new_count
    assert_calibrated(changes)
    assert not changed(changes) >= {"the", "and"}


def books(seed, n_books):
    """Each book is 500 sentences in which thirty words have meanings of that book's own."""
    rng = np.random.default_rng(seed)
    sentences = []
    for book in range(n_books):
        names = {WORDS[rng.integers(N_TOPICS), number % 25]: f"name{number}" for number in range(30)}
        sentences.append(with_names(renamed(made_up([seed, book], 500), names), f"{seed}x{book}"))
    return sentences


def test_the_lines_of_one_book_are_not_independent_evidence():
    old, new = ([line for book in books(seed, 8) for line in book] for seed in (1, 2))
    assert sum(each.verdict != "no evidence" for each in w2v.change(old, new, **STRICT)) <= FEW


def test_no_word_is_called_changed_if_the_lines_of_books_are_shuffled(caplog):
    old, new = (shuffled([line for book in books(seed, 8) for line in book]) for seed in (1, 2))
    changes = w2v.change(old, new, **STRICT)
    assert not changes.changed
    assert "in no natural order" in changes.method
    assert "--independent" in caplog.text

    vouched_for = w2v.change(old, new, independent=True, **STRICT)
    assert "in no natural order" not in vouched_for.method
    assert vouched_for.changed
    assert changed(vouched_for) == {each.word for each in changes if each.verdict == "unconfirmed"}


def test_a_change_between_three_books_and_three_others_is_unconfirmed():
    def three_books(seed):
        rng = np.random.default_rng(seed)
        lines = made_up(seed, 2400)
        return [[*line, f"name{seed}x{number // 800}x{rng.integers(300)}"] for number, line in enumerate(lines)]

    changes = w2v.change(three_books(1), with_swap(three_books(2)), **STRICT)
    assert not changes.changed
    assert {(each.word, each.verdict) for each in changes.words[:2]} == {(word, "unconfirmed") for word in SWAPPED}
    assert "a few long texts, or stretches on one subject (3)" in changes.method


def test_lines_that_were_dealt_to_the_corpora_at_random_may_have_any_order():
    lines = shuffled(with_names(made_up(1, 4000), "a"))
    assert_only_the_swap(w2v.change(lines[:2000], with_swap(lines[2000:]), **STRICT))


def test_a_file_is_a_whole_text_however_short(tmp_path):
    for seed, name in enumerate(["old", "new"]):
        (tmp_path / name).mkdir()
        for number, line in enumerate(shuffled(with_names(made_up(seed, 300), name))):
            (tmp_path / name / f"{number}.txt").write_text(as_lines([line]), "utf-8")
    assert "in no natural order" not in w2v.change(tmp_path / "old", tmp_path / "new", **QUICK).method


@pytest.mark.parametrize(("n_books", "is_divided"), [(3, True), (10, False)])
def test_files_stay_whole_if_there_are_enough(tmp_path, caplog, n_books, is_divided):
    for seed, name in enumerate(["old", "new"]):
        (tmp_path / name).mkdir()
        for number, book in enumerate(books(seed, n_books)):
            (tmp_path / name / f"{number}.txt").write_text(as_lines(book), "utf-8")
    changes = w2v.change(tmp_path / "old", tmp_path / "new", **STRICT)
    assert ("a few long texts" in caplog.text) == is_divided
    assert ("these texts only" in changes.method) == is_divided
    assert ("10 blocks of whole, consecutive files" in changes.method) != is_divided
    assert sum(each.verdict != "no evidence" for each in changes) <= FEW


def test_reprints_are_not_evidence(old):
    reprinted = made_up(2, 300) * 12
    assert_calibrated(w2v.change(old, reprinted, min_uses=5, **QUICK))
    assert len(w2v.change(old, reprinted, keep_repeats=True, **QUICK).changed) > 10


def test_a_corpus_of_one_line_is_cut_anywhere(old, new):
    one_line_each = [[[word for sentence in corpus for word in sentence]] for corpus in (old, new)]
    changes = w2v.change(*one_line_each, **STRICT)
    assert "blocks of consecutive text" in changes.method
    assert_only_the_swap(changes)


def test_a_seed_repeats(old, new, changes):
    assert w2v.change(old, new, **QUICK).records() == changes.records()
    assert w2v.change(old, new, seed=2, **QUICK).records() != changes.records()
    assert pickle.loads(pickle.dumps(changes)).records() == changes.records()


def test_named_words_are_told_why_they_were_not_tested(old, new, caplog):
    burst = [["burst", *sentence] for sentence in made_up(3, 20)]
    old = [*old, ["rare", "gone", "the"], *burst]
    new = [*new, ["rare", "of", "rare"], *burst]
    changes = w2v.change(old, new, ["baing", "rare", "gone", "aaingg", "burst", "baing"], **QUICK)
    assert [(each.word, each.verdict) for each in changes] == [
        ("baing", "changed"),
        ("rare", "too rare"),
        ("gone", "absent"),
        ("aaingg", "absent"),
        ("burst", "too clustered"),
    ]
    assert (changes["rare"].old_count, changes["rare"].new_count) == (1, 2)
    assert math.isnan(changes["rare"].p)
    assert changes["baing"].adjusted_p == changes["baing"].p
    assert "did you mean 'aaing'" in caplog.text
    assert "'gone' was not tested: it is not in the new corpus" in caplog.text
    assert w2v.change(old, new, ["gone"], **QUICK).n_tested == 0


def test_raw_prose_in_one_corpus_prepares_both(tmp_path, old, new, changes):
    (tmp_path / "old.txt").write_text(as_lines(old), "utf-8")
    (tmp_path / "new.txt.gz").write_bytes(gzip.compress(as_prose(new).encode()))
    of_files = w2v.change(tmp_path / "old.txt", tmp_path / "new.txt.gz", **QUICK)
    assert of_files.records() == changes.records()
    assert of_files["Aaing"].word == "aaing"


def test_wrapped_lines_in_one_corpus_join_the_lines_of_both(tmp_path, old, new, changes):
    def paragraphs(sentences, wrap_every):
        texts = as_prose(sentences).splitlines()
        texts[::wrap_every] = [text.replace(" ", "\n", 1) for text in texts[::wrap_every]]
        return "\n\n".join(texts)

    (tmp_path / "old.txt").write_text(paragraphs(old, 1), "utf-8")
    (tmp_path / "new.txt").write_text(paragraphs(new, 5), "utf-8")
    assert w2v.change(tmp_path / "old.txt", tmp_path / "new.txt", **QUICK).records() == changes.records()


def test_tables_and_encoded_corpora(tmp_path, old, new, changes):
    with open(tmp_path / "old.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "text"], *enumerate(as_prose(old).splitlines())])
    encoded = w2v.encode(as_prose(new).splitlines(), prepare=True)
    assert w2v.change(tmp_path / "old.csv", encoded, **QUICK).records() == changes.records()


def test_phrases_are_found_in_both_corpora(old, new):
    old, new = ([" ".join(line).replace("aaing", "new york").split() for line in lines] for lines in (old, new))
    changes = w2v.change(old, new, ["new york"], phrases=True, **QUICK)
    assert [(each.word, each.verdict) for each in changes] == [("new_york", "changed")]


def test_corpora_that_spell_words_otherwise_are_refused(old, new):
    texts = as_prose(new).splitlines()
    with pytest.raises(ValueError, match="tokens already"):
        w2v.change(old, w2v.text.prepare(texts), **QUICK)
    with pytest.raises(ValueError, match="fold_case"):
        w2v.change(w2v.encode(texts, fold_case=False), w2v.encode(texts, prepare=True), **QUICK)


@pytest.mark.parametrize("model", ["auto", "ppmi-svd"])
def test_other_models(old, new, model):
    changes = w2v.change(old, new, model=model, vector_size=16, workers=1, verbose=False)
    assert {each.word for each in changes.changed if each.effect > 0.1} == SWAPPED


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"fdr": 5}, SettingError, "fdr must be"),
        ({"model": "lsa"}, SettingError, "model must be"),
        ({"checkpoint": "run.w2v"}, SettingError, "single run"),
        ({"words": "aaing"}, TypeError, "list of words"),
        ({"words": []}, ValueError, "empty"),
        ({"min_uses": 10_000}, ValueError, "no word can be tested"),
        ({"new": [[]]}, ValueError, "the new corpus is empty"),
        ({"new": [["aaing", "the"]]}, ValueError, "no word can be tested"),
        ({"new": w2v.Weighted([["aaing", "the"]], [2])}, ValueError, "weights"),
    ],
)
def test_bad_arguments(old, new, arguments, error, message):
    with pytest.raises(error, match=message):
        w2v.change(**{"old": old, "new": new, **QUICK, **arguments})


def test_the_defaults_are_the_declared_ones():
    parameters = inspect.signature(w2v.change).parameters
    assert all(parameters[name].default == setting.default for name, setting in CHANGE.items())


def test_a_spreadsheet_runs_no_word(tmp_path, old, new):
    names = {"aaing": "=1+1"}
    w2v.change(renamed(old, names), renamed(new, names), ["=1+1", "gone"], **QUICK).to_csv(tmp_path / "out.csv")
    tested, untested = csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert (tested["word"], tested["verdict"]) == ("'=1+1", "changed")
    assert (untested["p"], untested["old_count"]) == ("", "0")
