"""Time the count models against their peers, text file in and result out; and list every model's cost."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from race import measure, program, scores_of
from timing import HEADER, duel

import w2v

MODELS = [
    "auto",
    "skipgram --subwords",
    "skipgram",
    "cbow",
    "structured",
    "ppmi-svd",
    "glove",
    "lsa",
    "brown",
    "random",
]


def lines_of(path):
    with open(path, encoding="utf-8") as lines:
        yield from filter(str.strip, lines)


def sklearn_tf_idf(corpus, vocabulary=None):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        analyzer=str.split, sublinear_tf=True, dtype=np.float32, vocabulary=vocabulary
    ).fit_transform(lines_of(corpus))


def tf_idf(corpus, rounds):
    def ours():
        return w2v.counts.tf_idf(w2v.counts.term_document(corpus), scheme="1+log(c)", base=np.e, normalize=True).array

    yield duel("TF-IDF", "scikit-learn", 2, ours, lambda: sklearn_tf_idf(corpus), rounds, lambda matrix: matrix.nnz)


def lsa(corpus, rounds):
    """Both factorise the same matrix. The score is the share of its squared norm that 100 dimensions keep."""
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LsiModel
    from sklearn.decomposition import TruncatedSVD

    words = w2v.counts.term_document(corpus, min_count=5).rows
    matrix = sklearn_tf_idf(corpus, words)

    def kept(basis):
        return float(((matrix @ basis).astype(float) ** 2).sum() / matrix.power(2).sum())

    sides = lambda: w2v.counts.truncated_svd(matrix, 100)[2], lambda: TruncatedSVD(100).fit(matrix).components_.T
    yield duel("The SVD alone", "scikit-learn", 2, *sides, rounds, kept)
    yield duel(
        "The SVD alone",
        "gensim",
        2,
        sides[0],
        lambda: LsiModel(Sparse2Corpus(matrix, False), 100, dict(enumerate(words)), dtype=np.float32).projection.u,
        1,
        kept,
    )
    whole = lambda: w2v.LSA(corpus).dv.vectors, lambda: TruncatedSVD(100).fit_transform(sklearn_tf_idf(corpus, words))
    yield duel("LSA", "scikit-learn", 2, *whole, rounds, lambda documents: documents.shape)


def glove(corpus, rounds, scorer, out, python):
    """Whole processes. glove-python needs Python 3.8 or older, and has no subsampling, so w2v goes without."""
    ours = [sys.executable, "-m", "w2v", "train", corpus, "-o", out, "-q", "--model=glove", "--sample=0", "--threads=2"]
    sides = (
        partial(subprocess.check_call, command)
        for command in (ours, [python, *program("glove_file", corpus, out, {})[1:]])
    )
    yield duel("GloVe", "glove-python", 2, *sides, rounds, lambda _: scores_of(scorer, out)["quality"])


def table(corpus, scorer, out, models):
    print("| Model | Analogy | WordSim | SimLex | MEN | Rare words | Mean | Seconds | Peak MB |\n" + "|---" * 9 + "|")
    for model in models:
        run = measure(
            [sys.executable, "-m", "w2v", "train", corpus, "-o", out, "-q", "--model", *model.split()], scorer, out
        )
        print(
            f"| `{model}` | {' | '.join(run['scores'])} | {run['seconds']:.1f} | {run['megabytes']:.0f} |", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="plain text, a document on each line")
    parser.add_argument(
        "--only", nargs="+", choices=["tf-idf", "lsa", "glove", "table"], default=["tf-idf", "lsa", "table"]
    )
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--score", default=f"{sys.executable} {Path(__file__).parent / 'score.py'} english")
    parser.add_argument("--glove-python", default=sys.executable, help="a Python that has glove-python-binary")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    print(HEADER)
    with tempfile.TemporaryDirectory() as folder:
        vectors, command = f"{folder}/out.vec", shlex.split(given.score)
        parts = {
            "tf-idf": tf_idf(given.corpus, given.rounds),
            "lsa": lsa(given.corpus, given.rounds),
            "glove": glove(given.corpus, given.rounds, command, vectors, given.glove_python),
        }
        for name in given.only:
            table(given.corpus, command, vectors, given.models) if name == "table" else list(parts[name])
