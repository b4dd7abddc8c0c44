"""Reading CoNLL-U, a word's contexts under each definition, and what a model learns from those of a parse."""

import conllu
import numpy as np
import pytest

import w2v
from w2v.files import FormatError

PARSE = """# text = Australian scientist discovers star with telescope
1 Australian _ ADJ _ _ 2 amod _ _
2 scientist _ NOUN _ _ 3 nsubj _ _
3 discovers _ VERB _ _ 0 root _ _
3.1 elided _ VERB _ _ _ _ _ _
4-5 starwith _ _ _ _ _ _ _ _
4 star _ NOUN _ _ 3 obj _ _
5 with _ ADP _ _ 6 case _ _
6 telescope _ NOUN _ _ 3 obl _ _

""".replace(" ", "\t")


@pytest.fixture
def sentence(tmp_path):
    """The example of Levy and Goldberg (2014)."""
    (tmp_path / "a").write_text(PARSE * 2)
    first, _ = w2v.read_conllu(tmp_path / "a")
    return first


def test_a_parse_is_read_as_the_conllu_package_reads_it(sentence):
    words = conllu.parse(PARSE)[0].filter(id=lambda number: isinstance(number, int))
    expected = [(word["form"], word["head"]) for word in words]
    assert [(token.word, token.head + 1) for token in sentence] == expected


def test_window_contexts(sentence):
    assert w2v.contexts(sentence, 2) == ["Australian", "scientist", "star", "with"]
    assert w2v.contexts(["a", "b", "c", "d"], 1, "structured") == [("a", -1), ("c", 1), ("d", 2)]


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        (0, ["amodI_scientist"]),
        (2, ["nsubj_scientist", "obj_star", "obl:with_telescope"]),
        (4, []),
        (5, ["obl:withI_discovers"]),
    ],
)
def test_dependency_contexts(sentence, position, expected):
    assert w2v.contexts(sentence, position, "dependency") == expected


def test_a_preposition_that_heads_its_noun_joins_the_relation_too(tmp_path):
    stanford_style = PARSE.replace("6\tcase", "3\tprep").replace("3\tobl", "5\tpobj")
    (tmp_path / "a").write_text(stanford_style)
    assert ("discovers", "prep:with_telescope") in set(w2v.dependency_pairs(tmp_path / "a"))


def test_dependency_contexts_find_words_of_one_role(run, tmp_path):
    rng = np.random.default_rng(0)
    roles = {"Australian": "a", "scientist": "s", "discovers": "v", "telescope": "t"}
    parses = [PARSE] * 500
    for word, role in roles.items():
        parses = [parse.replace(word, f"{role}{rng.integers(6)}") for parse in parses]
    (tmp_path / "a.conllu").write_text("".join(parses))
    run("train", "a.conllu", "-o", "a.w2v", "--model", "dependency", "--dim", 10, "--epochs", 20)
    wv = w2v.load("a.w2v").wv
    for role in roles.values():
        neighbours = wv.most_similar(f"{role}0", topn=5)
        assert {word[0] for word, _ in neighbours} == {role}


@pytest.mark.parametrize(
    ("good", "bad"), [("\t", " "), ("2\tamod", "9\tamod"), ("2\tamod", "_\tamod"), ("6\ttele", "7\ttele")]
)
def test_a_damaged_parse_is_refused_with_its_line(good, bad, tmp_path):
    (tmp_path / "a").write_text(PARSE.replace(good, bad))
    with pytest.raises(FormatError, match=r"line \d"):
        list(w2v.read_conllu(tmp_path / "a"))
