"""Time the count models against their peers, text file in and result out; and list every model's cost."""

import argparse
import importlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from processes import EQUAL_QUALITY, Scorer, add_score_option, measure, program_command, train_command
from scipy import sparse
from timing import Duel, add_rounds_option, print_header, report, table_row

import w2v

TARGET = 2
DIMENSIONS = 100
MIN_COUNT = 5
THREADS = 2
EQUAL_NORM_KEPT = 0.002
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


def sklearn_tf_idf(corpus: Path, vocabulary: Sequence[str] | None = None) -> sparse.csr_matrix:
    """Return scikit-learn's TF-IDF matrix, with a row for each line that is not blank."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=str.split, sublinear_tf=True, dtype=np.float32, vocabulary=vocabulary)
    with open(corpus, encoding="utf-8") as lines:
        return vectorizer.fit_transform(line for line in lines if line.strip())


def tf_idf_duels(corpus: Path, rounds: int) -> Iterator[Duel]:
    """Time TF-IDF. The libraries define the IDF differently, so the result is the number of cells that are filled."""
    importlib.import_module("sklearn.feature_extraction.text")  # or the peer's first round would pay for it

    def ours() -> sparse.sparray:
        counts = w2v.counts.term_document(corpus)
        return w2v.counts.tf_idf(counts, scheme="1+log(c)", base=np.e, normalize=True).array

    duel = Duel("TF-IDF", "scikit-learn", TARGET)
    yield duel.run(ours, partial(sklearn_tf_idf, corpus), rounds, lambda matrix: float(matrix.nnz))


def lsa_duels(corpus: Path, rounds: int) -> Iterator[Duel]:
    """Time the SVD of one matrix, and LSA from the text file.

    The result of an SVD is the fraction of the matrix's squared norm that it keeps. That of LSA is how well the
    cosines of consecutive documents correlate with their cosines in the matrix.
    """
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LsiModel
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    words = w2v.counts.term_document(corpus, min_count=MIN_COUNT).rows
    matrix = sklearn_tf_idf(corpus, words)

    def our_svd() -> np.ndarray:
        _, _, basis = w2v.counts.truncated_svd(matrix, DIMENSIONS)
        return basis

    def sklearn_svd() -> np.ndarray:
        return TruncatedSVD(DIMENSIONS).fit(matrix).components_.T

    def gensim_svd() -> np.ndarray:
        documents = Sparse2Corpus(matrix, documents_columns=False)
        return LsiModel(documents, DIMENSIONS, dict(enumerate(words)), dtype=np.float32).projection.u

    def norm_kept(basis: np.ndarray) -> float:
        projected = (matrix @ basis).astype(np.float64)
        return float((projected**2).sum() / matrix.power(2).sum())

    def our_lsa() -> np.ndarray:
        return w2v.LSA(corpus).dv.vectors

    def sklearn_lsa() -> np.ndarray:
        return TruncatedSVD(DIMENSIONS).fit_transform(sklearn_tf_idf(corpus, words))

    def cosine_correlation(documents: np.ndarray) -> float:
        unit_vectors = normalize(documents)
        reduced = (unit_vectors[:-1] * unit_vectors[1:]).sum(axis=1)
        full = np.ravel(matrix[:-1].multiply(matrix[1:]).sum(axis=1))
        return float(np.corrcoef(reduced, full)[0, 1])

    yield Duel("LSA", "scikit-learn", TARGET).run(our_lsa, sklearn_lsa, rounds, cosine_correlation)
    yield Duel("Its SVD alone", "scikit-learn", TARGET, EQUAL_NORM_KEPT).run(our_svd, sklearn_svd, rounds, norm_kept)
    yield Duel("Its SVD alone", "gensim", TARGET, EQUAL_NORM_KEPT).run(our_svd, gensim_svd, rounds, norm_kept)


def glove_duel(corpus: Path, rounds: int, scorer: Scorer, out: Path, their_python: str) -> Duel:
    """Time GloVe as whole processes. glove-python has no subsampling, so w2v goes without."""
    our_command = train_command(corpus, out, "--model=glove", "--sample=0", f"--threads={THREADS}")
    their_command = program_command("glove_python", corpus, out, {"workers": THREADS}, their_python)
    ours = partial(subprocess.check_call, our_command)
    theirs = partial(subprocess.check_call, their_command)
    duel = Duel("GloVe", "glove-python", TARGET, EQUAL_QUALITY)
    return duel.run(ours, theirs, rounds, lambda _: scorer.quality(out))


def all_duels(options: argparse.Namespace, scorer: Scorer, out: Path) -> Iterator[Duel]:
    """Time the parts that were asked for."""
    if "tf-idf" in options.only:
        yield from tf_idf_duels(options.corpus, options.rounds)
    if "lsa" in options.only:
        yield from lsa_duels(options.corpus, options.rounds)
    if "glove" in options.only:
        yield glove_duel(options.corpus, options.rounds, scorer, out, options.glove_python)


def print_model_table(corpus: Path, scorer: Scorer, out: Path, models: Sequence[str]) -> None:
    """Train each of w2v's models once with its defaults, and print its scores, time and memory."""
    for number, model in enumerate(models):
        run = measure(train_command(corpus, out, "--model", *model.split()), scorer, out)
        if number == 0:
            print_header(["Model", *run.scores, "Seconds", "Peak MB"])
        scores = [f"{score:.1f}" for score in run.scores.values()]
        print(table_row([f"`{model}`", *scores, f"{run.seconds:.1f}", f"{run.megabytes:.0f}"]), flush=True)
    print()


def main() -> None:
    """Print the table of models and the table of duels."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a document on each line")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=["tf-idf", "lsa", "glove", "table"],
        default=["tf-idf", "lsa", "table"],
        help="the parts to run (default: all but glove)",
    )
    parser.add_argument("--models", nargs="+", default=MODELS, help="the rows of the table of models")
    parser.add_argument(
        "--glove-python", default=sys.executable, help="a Python, 3.8 or older, that has glove-python-binary"
    )
    add_score_option(parser)
    add_rounds_option(parser)
    options = parser.parse_args()

    scorer = Scorer(options.score, options.corpus)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.vec"
        if "table" in options.only:  # first, or the matrices of the duels would count in each model's peak memory
            print_model_table(options.corpus, scorer, out, options.models)
        if set(options.only) != {"table"}:
            report(all_duels(options, scorer, out))


if __name__ == "__main__":
    main()
