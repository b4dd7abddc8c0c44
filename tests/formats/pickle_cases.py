"""An object of every public class that can be pickled, and questions for it.

Run as a script with release 0.1.0 and NumPy 1.26, this made tests/data/release-pickles.zip. So it uses only what that
release had, and the names of its functions and classes are in those pickles.
"""

import contextlib
import io
import json
import os
import pickle
import random
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import w2v
from w2v.models.word2vec import PathLineSentences, Text8Corpus

TOPICS = {
    "animal": ["cat", "dog", "horse", "sheep", "goat", "mouse", "rabbit", "cow"],
    "fruit": ["apple", "pear", "plum", "cherry", "melon", "grape", "lemon", "peach"],
}
SMALL = {"vector_size": 8, "min_count": 1, "workers": 1}
RAW_TEXTS = ["The Cats sat. The dogs ran!", "New York is big, and New York is old."]
QUERIES = ["cat dog horse", "apple pear plum"]


def labelled_sentences():
    generator = random.Random(1)
    labels = sorted(TOPICS) * 30
    sentences = []
    for label in labels:
        sentences.append([*generator.choices(TOPICS[label], k=6), "new", "york"])
    return sentences, labels


SENTENCES, LABELS = labelled_sentences()
TEXTS = [" ".join(sentence) for sentence in SENTENCES]


def write_files(folder):
    """Write the files that the readers' pickles name, by relative paths."""
    (folder / "texts").mkdir()
    (folder / "texts" / "a.txt").write_text("\n".join(TEXTS[:4]) + "\n")
    (folder / "raw.txt").write_text("\n".join(RAW_TEXTS) + "\n")
    (folder / "raw.csv").write_text("id;body\n1;The Cats sat.\n2;Dogs ran!\n")
    lines = [f"__label__{label} {text}\n" for label, text in zip(LABELS, TEXTS, strict=True)]
    (folder / "labelled.txt").write_text("".join(lines))
    (folder / "rated.txt").write_text("cat dog 9\ncat pear 2\napple plum 8\ngoat lemon 1\nsheep cow 7\n")
    sentence = "1\tcat\t_\tN\t_\t_\t2\tnsubj\t_\t_\n2\tsat\t_\tV\t_\t_\t0\troot\t_\t_\n\n"
    (folder / "trees.conllu").write_text(sentence * 5)


def halves(word):
    return [word[:2], word[2:] or word]


def frequency_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


class NotedModel(w2v.Word2Vec):
    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.note = Path("a note that no .w2v file can hold")


class NotedVectors(w2v.KeyedVectors):
    pass


def word2vec(**settings):
    return w2v.Word2Vec(SENTENCES, **SMALL, **settings)


def subwords(**settings):
    return w2v.FastText(SENTENCES, bucket=50, **SMALL, **settings)


def classifier(**settings):
    return w2v.Classifier(dim=8, epochs=20, lr=0.5, threads=1, **settings).fit(TEXTS, LABELS)


def before_training():
    model = w2v.Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    return model


def noted_vectors():
    vectors = NotedVectors(8)
    trained = word2vec().wv
    vectors.add_vectors(trained.index_to_key, trained.vectors)
    vectors.note = Path("a note")
    return vectors


def many_vectors():
    keys = ["cat", "dog", *map(str, range(298))]
    vectors = w2v.KeyedVectors(4)
    vectors.add_vectors(keys, np.random.default_rng(1).standard_normal((300, 4)))
    return vectors


def quantised_classifier():
    model = classifier(word_ngrams=2, bucket=5000, min_n=2, max_n=3)
    return model.quantize() or model


def phrases(**settings):
    return w2v.Phrases(SENTENCES, **({"min_count": 10, "threshold": 0.5} | settings))


def sentence_pipeline():
    from sklearn.pipeline import make_pipeline

    return make_pipeline(w2v.SentenceVectors(word2vec().wv, weighting="sif")).fit(TEXTS)


def fasttext_supervised():
    return w2v.fasttext.train_supervised("labelled.txt", dim=8, epoch=20, lr=0.5, thread=1, verbose=0)


def fasttext_unsupervised():
    return w2v.fasttext.train_unsupervised("labelled.txt", dim=8, minCount=1, bucket=50, thread=1, verbose=0)


def ask_vectors(vectors):
    return [list(vectors.index_to_key[:20]), vectors["cat"], vectors.most_similar("cat", topn=1)[0][1]]


def ask_model(model):
    return [ask_vectors(model.wv), model.vector_size, model.min_count]


def ask_word2vec(model):
    outputs = model.syn1neg if model.negative else model.syn1
    return [
        ask_model(model),
        outputs[:3],
        model.corpus_count,
        model.window,
        model.sg,
        model.wv.get_vecattr("cat", "count"),
    ]


def ask_subwords(model):
    return [ask_word2vec(model), model.wv["catfish"]]


def ask_classifier(model):
    return [list(model.predict(QUERIES)), model.predict_proba(QUERIES), model.get_params()["dim"]]


def ask_phrases(model):
    return [model[["cat", "new", "york"]], model.find_phrases(SENTENCES)]


def read(corpus):
    return [list(sentence) for sentence in corpus][:5]


def ask_encoded(corpus):
    return [read(corpus), w2v.Word2Vec(corpus, sample=0, **SMALL).wv.index_to_key]


def ask_layer(layer):
    return layer(np.array([[0, 1, 2]]))


def ask_labelled_array(matrix):
    return [list(matrix.rows), list(matrix.columns), matrix["cat", "dog"]]


CASES = {
    "cbow": (word2vec, ask_word2vec),
    "skipgram_hs": (lambda: word2vec(sg=1, hs=1, negative=0), ask_word2vec),
    "both_losses": (lambda: word2vec(hs=1, compute_loss=True), ask_word2vec),
    "structured": (lambda: word2vec(sg=1, structured=True, window=2), ask_word2vec),
    "position_weights": (lambda: word2vec(position_weights=True), ask_word2vec),
    "before_vocabulary": (lambda: w2v.Word2Vec(**SMALL, init=word2vec().wv, freeze=["cat"]), lambda m: len(m.wv)),
    "before_training": (before_training, ask_word2vec),
    "prepared_model": (
        lambda: w2v.Word2Vec(w2v.text.prepare(TEXTS), **SMALL),
        lambda model: [ask_word2vec(model), model.wv.preparation("The Cats")],
    ),
    "subclass": (lambda: NotedModel(SENTENCES, **SMALL), lambda model: [ask_word2vec(model), str(model.note)]),
    "subwords": (subwords, ask_subwords),
    "splitter": (lambda: subwords(splitter=halves), ask_subwords),
    "vectors": (lambda: word2vec().wv, ask_vectors),
    "vectors_subclass": (noted_vectors, lambda vectors: [ask_vectors(vectors), str(vectors.note)]),
    "subword_vectors": (lambda: subwords().wv, lambda vectors: [ask_vectors(vectors), vectors["catfish"]]),
    "quantised_vectors": (lambda: many_vectors().quantize(), ask_vectors),
    "index": (lambda: w2v.ApproximateIndex(word2vec().wv), lambda index: list(index.keys)),
    "classifier": (classifier, ask_classifier),
    "classifier_hs": (lambda: classifier(loss="hs", word_ngrams=2, bucket=50), ask_classifier),
    "classifier_ns": (lambda: classifier(loss="ns"), ask_classifier),
    "classifier_ova": (lambda: classifier(loss="ova", pretrained=word2vec().wv), ask_classifier),
    "classifier_quantised": (quantised_classifier, ask_classifier),
    "classifier_unfitted": (lambda: w2v.Classifier(dim=7), lambda model: model.get_params()["dim"]),
    "classifier_scores": (
        lambda: classifier().evaluate(TEXTS, LABELS),
        lambda scores: [scores.texts, scores.labels, scores.overall],
    ),
    "labelled": (lambda: w2v.read_labelled("labelled.txt"), lambda data: classifier().score(data)),
    "fasttext_supervised": (fasttext_supervised, lambda model: [model.predict(QUERIES[0]), model.labels, model.dim]),
    "fasttext_unsupervised": (fasttext_unsupervised, lambda model: [model["catfish"], model.words, model.minn]),
    "phrases": (phrases, lambda model: [ask_phrases(model), model.vocab["new_york"]]),
    "phrases_npmi": (lambda: phrases(scoring="npmi", connector_words=["cat"]), ask_phrases),
    "phrases_scorer": (lambda: phrases(scoring=frequency_scorer, threshold=30), ask_phrases),
    "frozen_phrases": (lambda: phrases().freeze(), ask_phrases),
    "phrased_corpus": (lambda: phrases().freeze()[SENTENCES[:3]], read),
    "encoded_corpus": (lambda: w2v.encode(SENTENCES), ask_encoded),
    "encoded_prepared": (lambda: w2v.encode(w2v.text.prepare(TEXTS, sentences=False)), ask_encoded),
    "preparation": (lambda: w2v.text.Preparation(stop_words=["the"]), lambda preparation: preparation(RAW_TEXTS[0])),
    "prepared_strings": (lambda: w2v.text.prepare(RAW_TEXTS, stop_words=["the"]), ask_encoded),
    "prepared_file": (lambda: w2v.text.prepare("raw.txt"), ask_encoded),
    "prepared_table": (lambda: w2v.text.prepare("raw.csv", text_column="body", delimiter=";"), ask_encoded),
    "text_files": (lambda: w2v.TextFiles("texts"), ask_encoded),
    "weighted": (
        lambda: w2v.Weighted(SENTENCES[:2], [5, 1]),
        lambda corpus: w2v.Word2Vec(corpus, sample=0, **SMALL).wv.index_to_key,
    ),
    "line_sentence": (lambda: w2v.LineSentence("texts/a.txt", limit=2), ask_encoded),
    "path_line_sentences": (lambda: PathLineSentences("texts"), ask_encoded),
    "text8": (lambda: Text8Corpus("texts/a.txt", 10), ask_encoded),
    "sentence_pipeline": (sentence_pipeline, lambda pipeline: pipeline.transform(QUERIES)),
    "sentence_vectors": (
        lambda: w2v.SentenceVectors(weighting="tfidf", vector_size=4, min_count=1, epochs=1).fit(TEXTS),
        lambda vectors: vectors.transform(QUERIES),
    ),
    "glove": (lambda: w2v.GloVe(SENTENCES, epochs=2, **SMALL), ask_model),
    "ppmi_svd": (lambda: w2v.PpmiSvd(SENTENCES, sample=0, **SMALL), ask_model),
    "lsa": (lambda: w2v.LSA(SENTENCES, **SMALL), lambda model: [ask_model(model), model.fold_in(SENTENCES[:2])]),
    "brown": (lambda: w2v.Brown(SENTENCES, clusters=4, **SMALL), lambda model: [ask_model(model), model.bits]),
    "one_hot": (lambda: w2v.OneHot(SENTENCES), ask_model),
    "random_vectors": (lambda: w2v.RandomVectors(SENTENCES, **SMALL), ask_model),
    "pairs": (
        lambda: w2v.PairModel([sentence[:2] for sentence in SENTENCES], **SMALL),
        lambda model: [ask_model(model), model.output_vectors["cat"]],
    ),
    "dependency": (lambda: w2v.DependencyModel("trees.conllu", **SMALL), ask_model),
    "contextual_average": (lambda: w2v.ContextualAverage(pretrained="a-model"), lambda model: model.pretrained),
    "tokenizer": (lambda: w2v.Tokenizer(["cat", "dog"]), lambda tokenizer: tokenizer(["Cat eats", "dog"])),
    "embedding": (lambda: w2v.Embedding(word2vec().wv), lambda layer: [ask_layer(layer), layer.tokenizer.words]),
    "embedding_bag": (lambda: w2v.EmbeddingBag(np.eye(3, dtype=np.float32), "sum"), ask_layer),
    "labelled_array": (lambda: w2v.counts.cooccurrence(SENTENCES), ask_labelled_array),
    "tokens": (lambda: next(iter(w2v.read_conllu("trees.conllu"))), lambda tokens: [token.word for token in tokens]),
    "scores": (lambda: w2v.evaluate(word2vec().wv, similarity=["rated.txt"]), lambda scores: scores[0].value),
    "shifts": (lambda: w2v.shifts(word2vec().wv, word2vec(seed=2).wv, k=2), lambda shifts: shifts[0].distance),
}


def flattened(answer):
    """Return the strings and numbers of an answer in one list."""
    if isinstance(answer, np.ndarray | np.generic):
        return flattened(answer.tolist())
    if isinstance(answer, dict):
        return flattened(sorted(answer.items()))
    if not isinstance(answer, list | tuple):
        return [answer]
    flat = []
    for part in answer:
        flat += flattened(part)
    return flat


def write_archive(path):
    """Pickle each object after it has answered, so that the pickles hold whatever it caches."""
    import joblib

    answers = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, (make, ask) in CASES.items():
            made = make()
            answers[name] = flattened(ask(made))
            archive.writestr(f"{name}.pickle", pickle.dumps(made))
        for name in ("subwords", "classifier", "sentence_pipeline"):
            make, _ = CASES[name]
            content = io.BytesIO()
            joblib.dump(make(), content)
            archive.writestr(f"{name}.joblib", content.getvalue())
        for name in ("cbow", "frozen_phrases", "phrases"):
            make, _ = CASES[name]
            archive.writestr(f"{name}.protocol2", pickle.dumps(make(), protocol=2))
        archive.writestr("answers.json", json.dumps(answers))


if __name__ == "__main__":
    import pickle_cases  # so that the pickles name this module, and not __main__

    target = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_files(Path(scratch))
        pickle_cases.write_archive(target)
