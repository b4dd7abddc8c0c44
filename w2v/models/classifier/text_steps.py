"""Choosing the preparation that a classifier applies to every text, and applying it to labelled texts."""

from collections.abc import Mapping
from dataclasses import replace

from w2v.corpus.fasttext_lines import as_text
from w2v.corpus.labelled_texts import Labelled
from w2v.corpus.text_lines import without_labels
from w2v.settings import SettingError
from w2v.text.guessing import SAMPLE_CHARACTERS, language_of
from w2v.text.preparation import Preparation
from w2v.text.prepared_lines import LineSteps
from w2v.text.same_tokens import check_same_tokens

OPTIONS_FOR_CORPORA = "min_words", "max_words", "unique", "scripts", "item_separator"
"""A classifier answers for every text, and none of its words holds a space."""


def choose_preparation(prepare: object, data: Labelled, inherited: Preparation | None) -> Preparation | None:
    """Return the preparation for a classifier's argument `prepare`, its texts, and that of its pretrained vectors.

    Raises
    ------
    ValueError
        If `prepare` has a step that a classifier cannot apply, or spells words otherwise than the vectors do.
    """
    if not isinstance(prepare, bool | Preparation):
        raise SettingError("prepare", f"must be True, False or a w2v.text.Preparation, not {prepare!r:.60}")
    if prepare is False:
        return inherited
    own = preparation_from({}, data, inherited) if prepare is True else prepare
    if inherited is not None and inherited.tokenize:
        check_same_tokens(own, inherited)
        return inherited

    usual = Preparation().to_fields()
    given = own.to_fields()
    for name in OPTIONS_FOR_CORPORA:
        if given[name] != usual[name]:
            raise SettingError("prepare", f"cannot have {name}, which applies only to a corpus; leave it out")
    return own if inherited is None else replace(own, phrases=inherited.phrases)


def preparation_from(options: Mapping[str, object], data: Labelled, inherited: Preparation | None) -> Preparation:
    """Return a preparation with these options. The others are the inherited ones, or suit the texts' language."""
    if inherited is not None and inherited.tokenize:
        usual = inherited
    else:
        language = language_of(_start_of(data))
        usual = Preparation() if language is None else Preparation(language=language.code)
    return replace(usual, **options)  # type: ignore[arg-type]


def prepared_texts(data: Labelled, prefix: str, preparation: Preparation | None) -> Labelled:
    """Return the texts as a classifier with this label prefix and this preparation must see them."""
    return data.for_model(prefix, None if preparation is None else LineSteps(preparation, prefix))


def _start_of(data: Labelled) -> str:
    start = ""
    for block in data.blocks:
        start += as_text(without_labels(block, data.prefix) if data.prefix else block)
        if len(start) >= SAMPLE_CHARACTERS:
            break
    return start[:SAMPLE_CHARACTERS]
