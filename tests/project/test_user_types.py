"""A type checker accepts ordinary use of w2v, and catches a user's slips."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import w2v

ORDINARY_USE = """
from pathlib import Path

import w2v
import w2v.fasttext as fasttext
from w2v.models import FastText, KeyedVectors, Phrases, Word2Vec
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.word2vec import LineSentence
from w2v.utils import simple_preprocess


class Reporter(CallbackAny2Vec):
    def on_epoch_end(self, model: Word2Vec) -> None:
        print(model.get_latest_training_loss())


corpus = [simple_preprocess("The cat sat"), ["the", "dog", "ran"]]
model = Word2Vec(corpus, vector_size=10, window=3, min_count=1, sg=1, callbacks=[Reporter()])
model.build_vocab(corpus, update=True)
model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs)
model.save(Path("a.w2v"))
Word2Vec(LineSentence("a.txt"), workers=4)
Word2Vec(corpus_file="a.txt")
FastText(Phrases(corpus, min_count=1)[corpus], min_n=2).wv["cats"].mean()

wv = model.wv
for word, score in wv.most_similar("cat", topn=3):
    print(word.upper(), round(score, 2))
wv.most_similar(positive=["cat", "dog"], negative=["the"])
wv.most_similar(wv["cat"] + wv["dog"])
print(wv.similarity("cat", "dog") > 0.5, "cat" in wv, len(wv), wv.vectors.shape, wv.key_to_index["cat"] + 1)
print(" ".join(wv.index_to_key[:5]))

Word2Vec.load("a.w2v").wv.most_similar("cat")
KeyedVectors.load_word2vec_format("a.bin", binary=True).most_similar("cat")
w2v.load("a.w2v").wv.most_similar("cat")
w2v.load("a.vec", limit=10).most_similar("cat")
w2v.load("classifier.w2v").score(["good"], ["yes"])
" ".join(w2v.load("phrases.w2v")[["new", "york"]])
glove: w2v.GloVe = w2v.load("glove.w2v")
w2v.train("a.txt").wv.most_similar("cat")
w2v.Classifier(dim=10).fit(["good", "bad"], ["yes", "no"]).predict(["fine"])
fasttext.train_supervised(input="a.txt", epoch=5).predict("fine", k=2)
fasttext.load_model("a.bin").get_word_vector("cat").sum()
"""
# Each slip, and the word that the checker's message must name.
SLIPS = {
    'wv.most_simliar("cat")': "most_simliar",
    "model.trian(corpus)": "trian",
    "Word2Vec(corpus, windw=3)": "windw",
    "FastText(corpus, windw=3)": "windw",
    'Word2Vec.load("a.w2v").wvv': "wvv",
    'KeyedVectors.load("a.w2v").vectros': "vectros",
    'w2v.load("a.w2v").vectros': "vectros",
    "w2v.Word2vec(corpus)": "Word2vec",
}
PROGRAM = [*ORDINARY_USE.splitlines(), *SLIPS]


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    """What mypy says about each line of the program that it objects to."""
    if not importlib.util.find_spec("mypy"):
        pytest.skip("needs mypy")
    folder = tmp_path_factory.mktemp("program")
    (folder / "program.py").write_text("\n".join(PROGRAM))
    environment = dict(os.environ)
    home = Path(w2v.__file__).parents[1]
    if home.name != "site-packages":  # mypy cannot follow an editable install
        environment["MYPYPATH"] = str(home)
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", "program.py"]
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert "checked 1 source file" in ended.stdout, ended.stdout + ended.stderr
    found = re.findall(r"^program\.py:(\d+): error: (.*)", ended.stdout, re.MULTILINE)
    return {PROGRAM[int(line) - 1]: message for line, message in found}


def test_ordinary_use_is_accepted(complaints):
    wrong = [f"{line}\n    {message}" for line, message in complaints.items() if line not in SLIPS]
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_caught(complaints, slip):
    assert f'"{SLIPS[slip]}"' in complaints.get(slip, "")
