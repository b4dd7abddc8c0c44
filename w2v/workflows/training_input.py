"""The steps that a corpus goes through before a named model counts it: reading, preparation, weights and phrases."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.sessions import Sessions
from w2v.corpus.text_files import TextFiles
from w2v.corpus.weighted import Weighted
from w2v.files import PathLike, names_files
from w2v.models.base import Model
from w2v.models.word2vec import Word2Vec
from w2v.settings import SettingError
from w2v.text.baskets import refusing_baskets
from w2v.text.opening import as_source, open_held_out
from w2v.text.pipeline import with_preparation
from w2v.text.preparation import Preparation, preparation_of
from w2v.text.prepared import PreparedText
from w2v.text.raw_prose import find_language, prepare_if_prose
from w2v.threads import thread_count
from w2v.training.checkpoints import read_checkpoint
from w2v.workflows.catalogue import kind_named
from w2v.workflows.document_input import has_a_document_in_each_file, refuse_unused_ids
from w2v.workflows.keywords import TextKeywords
from w2v.workflows.named_models import GivenSettings, initial_vectors
from w2v.workflows.phrase_finding import PhraseChoice, phrase_options, with_phrases

Weights: TypeAlias = Sequence[float] | np.ndarray

TEXT_OPTIONS = TextKeywords.__optional_keys__


class WordList(list[str]):
    """The lines of a file of words to freeze. A line is several words, unless the model makes it one phrase."""

    def keys(self, preparation: Preparation | None) -> list[str]:
        """Return the keys that the lines stand for in a model with this preparation."""
        split_at_spaces = Preparation(tokenize=False)
        keys: list[str] = []
        for line in self:
            if preparation is not None and _is_one_key(line, preparation):
                keys += preparation(line)
            else:
                keys += split_at_spaces(line)
        return keys


def _is_one_key(line: str, preparation: Preparation) -> bool:
    """Whether the line is several words that the preparation joins, or an item whose name may hold spaces."""
    if preparation.item_separator is not None:
        return True
    if not preparation.phrases:
        return False
    return len(preparation.words(line)) > 1 and len(preparation(line)) == 1


class TrainingInput(NamedTuple):
    """An open corpus, and the model's settings with `validation` and `freeze` read in the same way."""

    source: AnyCorpus
    settings: dict[str, object]
    text: AnyCorpus
    """The corpus before its weights and phrases, whose `report` says what its preparation did."""
    how_prepared: str | None
    """What was decided about its preparation from a sample, if anything."""
    is_prose: bool
    """Whether it is prepared only because it was found to be raw prose."""


def split_text_options(keywords: GivenSettings) -> tuple[dict[str, object], TextKeywords]:
    """Return the settings of the model, and apart from them the options that say how to read and prepare text."""
    settings = {name: value for name, value in keywords.items() if name not in TEXT_OPTIONS}
    text_options = {name: value for name, value in keywords.items() if name in TEXT_OPTIONS}
    return settings, cast(TextKeywords, text_options)


def _resumes_in_its_language(source: AnyCorpus, settings: GivenSettings) -> bool:
    """Whether the run goes on from a checkpoint that has the source's language, whatever the text looks like."""
    checkpoint = cast(PathLike | None, settings.get("checkpoint"))
    if not (checkpoint and settings.get("resume") and isinstance(source, PreparedText)):
        return False
    saved = read_checkpoint(checkpoint)
    if not isinstance(saved, Model) or saved.wv.preparation is None:
        return False
    return saved.wv.preparation.language == source.preparation.language


def open_input(
    corpus: AnyCorpus,
    name: str,
    untrained: Model,
    settings: GivenSettings,
    text_options: TextKeywords,
    *,
    weights: Weights | None,
    phrases: PhraseChoice,
    is_automatic: bool,
) -> TrainingInput:
    """Open a corpus for the model of this name, of which `untrained` was made from the `settings`.

    The start of text that is to be prepared is read now, to find its language. If `is_automatic`, so is that of other
    text files, and raw prose is prepared unless `prepare` is False. Only phrases make it read all of the text now.
    """
    kind = kind_named(name)
    phrase_search = phrase_options(phrases)
    if phrase_search is not None and (kind.reads_pairs or settings.get("mpi")):
        raise SettingError("phrases", "works neither with pairs nor with MPI; for MPI, run `w2v phrases` first")

    refuse_unused_ids(text_options, untrained.keeps_documents)
    if untrained.keeps_documents and has_a_document_in_each_file(corpus, text_options):
        text_options = {**text_options, "documents": "file"}
    source = as_source(corpus, keep_documents=untrained.keeps_documents, **text_options)
    if kind.reads_parses and (weights is not None or not isinstance(source, TextFiles)):
        raise SettingError("model", f"{name} reads CoNLL-U files as they are, without weights or preparation")
    if not kind.takes_weights and (weights is not None or isinstance(source, Weighted)):
        raise SettingError("weights", f"does not apply to the model {name}")

    if isinstance(source, Sessions) and (weights is not None or phrase_search is not None):
        raise SettingError("phrases" if weights is None else "weights", "does not apply to a log of sessions")
    if isinstance(source, Sessions) and source.features and not isinstance(untrained, Word2Vec):
        raise SettingError("model", f"must be skipgram or cbow for items with features, not {name}")

    start = initial_vectors(settings)
    is_left_as_it_is = text_options.get("prepare") is False
    was_unprepared = isinstance(source, TextFiles)
    how_prepared = None
    if start is None and not is_left_as_it_is:  # the words of `init` are as they are
        keep_language = _resumes_in_its_language(source, settings)
        if is_automatic:
            source, how_prepared = prepare_if_prose(source, keep_lines=weights is not None, keep_language=keep_language)
        elif not keep_language:
            source, how_prepared = find_language(source)
    text = source

    settings = dict(settings)
    validation = settings.get("validation")
    if names_files(validation):
        encoding = text_options.get("encoding", "utf-8")
        settings["validation"] = open_held_out(cast(CorpusFiles, validation), source, encoding)

    if not kind.reads_parses:
        source = refusing_baskets(source, allow_unspaced=is_left_as_it_is)
    if untrained.keeps_documents and isinstance(source, TextFiles):
        source = source.with_names()
    inherited = None if start is None else start.preparation
    source = with_preparation(source, inherited, fresh=start is None)
    if weights is not None:
        source = Weighted(source, weights)
    if phrase_search is not None:
        threads = thread_count(cast(int, untrained.settings()["workers"]))
        source = with_phrases(source, phrase_search, threads, has_callbacks=bool(settings.get("callbacks")))

    freeze = settings.get("freeze")
    if isinstance(freeze, WordList):
        settings["freeze"] = freeze.keys(preparation_of(source) or inherited)
    return TrainingInput(source, settings, text, how_prepared, is_prose=was_unprepared and how_prepared is not None)
