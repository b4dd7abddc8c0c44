"""Reading one or two corpora for resampling: one preparation, one numbering of tokens, and where their pieces lie."""

import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.blocks import OutlinedText
from w2v.corpus.cohesion import keep_to_their_sides, seems_shuffled
from w2v.corpus.documents import encode_records
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.memory import ArrayBuilder
from w2v.corpus.repeats import find_repeats
from w2v.corpus.sessions import refuse_sessions
from w2v.corpus.text_files import TextFiles
from w2v.corpus.vocabulary import NothingToLearnError
from w2v.files import is_local_file, is_remote, reading
from w2v.records import Reading, format_of
from w2v.text.advice import advise
from w2v.text.baskets import refusing_baskets
from w2v.text.opening import as_source
from w2v.text.pipeline import prepared_keys
from w2v.text.preparation import Preparation, preparation_of
from w2v.text.prepared import PreparedText
from w2v.text.raw_prose import PARAGRAPHS_JOINED, marks_paragraphs, prepare_if_prose
from w2v.text.same_tokens import TOKEN_OPTIONS
from w2v.workflows.document_input import refuse_unused_ids
from w2v.workflows.keywords import TextKeywords
from w2v.workflows.phrase_finding import PhraseChoice, find_phrases, phrase_options
from w2v.workflows.reporting import say

OLD = "the old corpus"
NEW = "the new corpus"
MOST_READINGS = 200
"""More files than this are read in runs, each of which then counts as one file. Blocks are larger than that anyway."""
SPELLING_OPTIONS = (*TOKEN_OPTIONS, "item_separator", "tokenizer_digest", "rules", "phrases")


class PooledText(NamedTuple):
    """Corpora whose tokens have the same ids."""

    texts: dict[str, OutlinedText]
    """Each corpus under the words by which messages know it, such as "the old corpus"."""
    encoder: Encoder
    preparation: Preparation | None
    shuffled: list[str]
    """The corpora that may be the shuffled lines of long texts, which no blocks can keep whole."""

    def keys_of(self, words: Iterable[Key]) -> list[Key]:
        """Return the distinct keys of the words that a user names, such as `king` for "King"."""
        if isinstance(words, str):
            raise TypeError(f"words must be a list of words, not the string {words!r:.60}")
        typed = list(words)
        if not typed:
            raise ValueError("the list of words is empty")
        known = {word for word, found in zip(typed, self.encoder.find(typed), strict=True) if found >= 0}
        return list(dict.fromkeys(prepared_keys(typed, self.preparation, known)))


def _with_files(source: TextFiles | PreparedText, files: list[str]) -> TextFiles | PreparedText:
    """A source that reads other files in the same way."""
    if isinstance(source, TextFiles):
        return TextFiles(files, source.encoding, source.input_format)
    other = source.of_other_files(files)
    other.options = source.options
    other.chosen = source.chosen
    return other


def _reads_files(source: AnyCorpus) -> bool:
    return type(source) in (TextFiles, PreparedText) and bool(cast(TextFiles | PreparedText, source).files)


def _rereadable(source: AnyCorpus, cleanup: ExitStack) -> AnyCorpus:
    """The source with a copy of each pipe in its place, since what the other corpus holds decides how to read it."""
    if not _reads_files(source):
        return source
    assert isinstance(source, TextFiles | PreparedText)
    files = []
    for file in source.files:
        if is_local_file(file) or is_remote(file):
            files.append(file)
            continue
        copy_of_pipe = os.path.join(cleanup.enter_context(tempfile.TemporaryDirectory()), "pipe")
        with reading(file) as pipe, open(copy_of_pipe, "wb") as target:
            shutil.copyfileobj(pipe, target)
        files.append(copy_of_pipe)
    return source if files == source.files else _with_files(source, files)


def _common_preparation(sources: Mapping[str, AnyCorpus]) -> Preparation | None:
    """The preparation for all. Tokens that are finished decide it, and otherwise the text whose language is known."""
    prepared = [source for source in sources.values() if preparation_of(source) is not None]
    finished = [source for source in prepared if not isinstance(source, PreparedText)]
    of_known_language = [
        source for source in prepared if isinstance(source, PreparedText) and "language" in source.chosen
    ]
    candidates = finished + of_known_language + prepared
    return preparation_of(candidates[0]) if candidates else None


def _following(source: AnyCorpus, name: str, preparation: Preparation) -> AnyCorpus:
    """The source under the common preparation, or a ValueError if it must spell its words otherwise."""
    own = preparation_of(source)
    if own == preparation or (own is None and not preparation.tokenize and not preparation.phrases):
        return source
    if type(source) is TextFiles and preparation.tokenize:
        how_to_read = Reading(encoding=source.encoding, input_format="text", line_ends="auto")
        return PreparedText(preparation, source.files, how_to_read)
    if own is None or own.tokenize != preparation.tokenize:
        raise ValueError(
            "one corpus is tokens already and the other is text that w2v splits into words, so the same word could be "
            f"spelt in two ways; give {name} in the same form as the other"
        )

    own_options = own.to_fields()
    common_options = preparation.to_fields()
    for option in SPELLING_OPTIONS:
        can_give_way = isinstance(source, PreparedText) and option not in source.chosen
        if own_options[option] != common_options[option] and not can_give_way:
            raise ValueError(
                f"{name} is prepared with {option}={own_options[option]!r:.60}, but the other with "
                f"{option}={common_options[option]!r:.60}; give both as raw text, and name that option once for both"
            )
    if isinstance(source, PreparedText):
        return PreparedText(preparation, source.files, source.reading, texts=source.documents.texts)
    return source


def _with_lines_joined_alike(sources: dict[str, AnyCorpus], verbose: bool) -> dict[str, AnyCorpus]:
    """If one corpus was found to have wrapped lines, join those of the other too, lest its contexts be shorter."""
    of_files = {name: source for name, source in sources.items() if isinstance(source, PreparedText) and source.files}
    if all(source.reading.documents != "paragraph" for source in of_files.values()):
        return sources
    alike = dict(sources)
    for name, source in of_files.items():
        is_undecided = source.reading.documents == "line" and "documents" not in (source.options or {})
        is_text = all(format_of(file, source.reading) == "text" for file in source.files)
        if is_undecided and is_text and marks_paragraphs(source.files, source.reading.encoding):
            say(verbose, f"Reading {name} with {PARAGRAPHS_JOINED} too.")
            by_paragraph = replace(source.reading, documents="paragraph")
            alike[name] = PreparedText(source.preparation, source.files, by_paragraph, source.chosen)
    return alike


def _readings(source: AnyCorpus) -> list[AnyCorpus]:
    """A source for each file, so that the ends of the files are known."""
    if not _reads_files(source):
        return [source]
    assert isinstance(source, TextFiles | PreparedText)
    step = math.ceil(len(source.files) / MOST_READINGS)
    return [_with_files(source, source.files[start : start + step]) for start in range(0, len(source.files), step)]


class _Read(NamedTuple):
    """An encoded corpus, with the number of sentences before each bound of its files and of its documents."""

    corpus: Corpus
    file_bounds: np.ndarray
    document_bounds: np.ndarray


def _read(source: AnyCorpus, name: str, encoder: Encoder, threads: int, allow_unspaced: bool) -> _Read:
    """Read a corpus, and number its tokens as `encoder` does, which learns the new ones."""
    tokens = ArrayBuilder()
    sentences_of_documents = [np.zeros(1, np.int64)]
    sentences_of_files = [0]
    for file_source in _readings(source):
        part, sentence_counts = encode_records(refusing_baskets(file_source, allow_unspaced), threads)
        if part.weights is not None:
            raise ValueError(f"{name} has weights, but each text must count once to be evidence; leave them out")
        common_ids = encoder.ids(part.encoder.keys(np.arange(len(part.encoder)))).astype(np.uint32)
        tokens.append(common_ids[part.tokens & ~END] | (part.tokens & END))
        sentences_of_documents.append(sentence_counts)
        sentences_of_files.append(int(sentence_counts.sum()))
    if not tokens.size:
        raise NothingToLearnError(f"{name} is empty: it has no words")
    corpus = Corpus.of(tokens.array(), encoder)
    advise(corpus, source)
    document_bounds = np.cumsum(np.concatenate(sentences_of_documents), dtype=np.int64)
    return _Read(corpus, np.cumsum(sentences_of_files, dtype=np.int64), document_bounds)


def _without_repeats(read: _Read, name: str, verbose: bool) -> _Read:
    is_kept = ~find_repeats(read.corpus)
    if is_kept.all():
        return read
    tokens = read.corpus.tokens[np.repeat(is_kept, np.diff(read.corpus.bounds()))]
    share_left_out = 1 - len(tokens) / read.corpus.n_tokens
    n_repeats = np.count_nonzero(~is_kept)
    say(verbose, f"Repeated sentences left out of {name}: {n_repeats:,}, with {share_left_out:.1%} of its tokens.")
    kept_before = np.append(0, np.cumsum(is_kept, dtype=np.int64))
    return _Read(read.corpus.derive(tokens), kept_before[read.file_bounds], kept_before[read.document_bounds])


def _has_a_file_for_each_document(source: AnyCorpus, read: _Read) -> bool:
    """Whether the files have fewer than two documents on average, so that the user has marked what is a whole text."""
    n_files = len(source.files) if isinstance(source, TextFiles | PreparedText) else 0
    return len(read.document_bounds) - 1 < 2 * n_files


def _shuffled(names: list[str], texts: Mapping[str, OutlinedText], all_tokens: np.ndarray) -> list[str]:
    """Those of the named corpora that seem shuffled. That does no harm if the lines were dealt to two at random."""
    shuffled = [name for name in names if seems_shuffled(texts[name].tokens, texts[name].document_bounds)]
    if not shuffled or len(texts) == 1:
        return shuffled
    old, new = texts.values()
    document_bounds = np.append(old.document_bounds, len(old.tokens) + new.document_bounds)
    return shuffled if keep_to_their_sides(all_tokens, document_bounds, len(old.tokens)) else []


def _open_all(
    corpora: Mapping[str, AnyCorpus], options: TextKeywords, cleanup: ExitStack, verbose: bool
) -> tuple[dict[str, AnyCorpus], Preparation | None]:
    sources = {}
    for name, corpus in corpora.items():
        refuse_sessions(corpus, "resampling")
        source = _rereadable(as_source(corpus, **options), cleanup)
        if options.get("prepare") is not False:
            source, how_prepared = prepare_if_prose(source)
            if how_prepared is not None:
                say(verbose, f"Preparing {name}: {how_prepared}.")
        sources[name] = source
    sources = _with_lines_joined_alike(sources, verbose)
    preparation = _common_preparation(sources)
    if preparation is None:
        return sources, None
    return {name: _following(source, name, preparation) for name, source in sources.items()}, preparation


def read_pooled(
    corpora: Mapping[str, AnyCorpus],
    options: TextKeywords,
    *,
    phrases: PhraseChoice,
    keep_repeats: bool,
    threads: int,
    verbose: bool,
) -> PooledText:
    """Read corpora as `w2v.train` would. If one of them needs a preparation, all of them get it.

    Parameters
    ----------
    corpora : mapping
        Each corpus, under the words by which messages know it.
    options : dict
        The options for reading and preparing text.
    phrases : bool or dict
        Whether and how to join phrases, which are found in all the corpora together.
    keep_repeats : bool
        Whether to keep a sentence that its corpus has had before.
    threads : int
        How many may read.
    verbose : bool
        Whether to say what was decided.
    """
    refuse_unused_ids(options, keeps_documents=False)
    phrase_search = phrase_options(phrases)
    encoder = Encoder()
    reads = []
    may_be_shuffled = []
    with ExitStack() as cleanup:
        sources, preparation = _open_all(corpora, options, cleanup, verbose)
        for name, source in sources.items():
            read = _read(source, name, encoder, threads, allow_unspaced=options.get("prepare") is False)
            reads.append(read if keep_repeats else _without_repeats(read, name, verbose))
            if not _has_a_file_for_each_document(source, read):
                may_be_shuffled.append(name)

    pooled = Corpus.of(np.concatenate([read.corpus.tokens for read in reads]), encoder)
    if phrase_search is not None:
        joiners = find_phrases(pooled, phrase_search)
        for joiner in joiners:
            pooled = joiner.corpus(pooled)
        earlier = preparation or Preparation(tokenize=False)
        preparation = replace(earlier, phrases=(*earlier.phrases, *(joiner.phrase_pass for joiner in joiners)))

    texts = {}
    sentence_bounds = pooled.bounds()
    for name, read in zip(sources, reads, strict=True):
        start = sentence_bounds[0]
        file_bounds = sentence_bounds[read.file_bounds] - start
        document_bounds = sentence_bounds[read.document_bounds] - start
        texts[name] = OutlinedText(pooled.tokens[start : start + file_bounds[-1]], file_bounds, document_bounds)
        sentence_bounds = sentence_bounds[read.file_bounds[-1] :]
    return PooledText(texts, pooled.encoder, preparation, _shuffled(may_be_shuffled, texts, pooled.tokens))
