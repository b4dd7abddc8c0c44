"""What differs in opening a corpus for a model that gives each document a vector."""

import os
from collections.abc import Iterable, Mapping
from typing import cast

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.text_files import files_of
from w2v.files import PathLike, is_path, names_files
from w2v.records import format_of
from w2v.settings import SettingError

OPTIONS_FOR_PARTS_OF_FILES = frozenset(
    {"documents", "input_format", "item_separator", "text_column", "id_column", "delimiter", "header"}
)


def has_a_document_in_each_file(corpus: AnyCorpus, options: Mapping[str, object]) -> bool:
    """Return whether a corpus is folders with several files of plain text, and no option says to divide those."""
    if not names_files(corpus) or options.get("prepare") is False:
        return False
    if any(options.get(name) is not None for name in OPTIONS_FOR_PARTS_OF_FILES):
        return False
    paths = [corpus] if is_path(corpus) else cast(Iterable[PathLike], corpus)
    if not all(os.path.isdir(os.path.expanduser(path)) for path in paths):
        return False
    files = files_of(cast(CorpusFiles, corpus))
    return len(files) > 1 and all(format_of(file) == "text" for file in files)


def refuse_unused_ids(options: Mapping[str, object], keeps_documents: bool) -> None:
    """Raise SettingError if the options name a column of ids for a model that gives documents no vectors."""
    if options.get("id_column") is not None and not keeps_documents:
        raise SettingError("id_column", "names documents, so it needs the model lsa or doc2vec")
