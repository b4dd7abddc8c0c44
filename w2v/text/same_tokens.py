"""Checking that a later corpus spells its words as a model does."""

from collections.abc import Collection

from w2v.text.preparation import Preparation

TOKEN_OPTIONS = "language", "fold_case", "punctuation", "stop_words", "stem", "lemmatize"
"""The options that decide how a word is spelt. The others choose documents and sentences."""


def check_same_tokens(of_corpus: Preparation, of_model: Preparation, chosen: Collection[str] | None = None) -> None:
    """Raise if a corpus spells its words otherwise than the model does, in any option or in those that were chosen."""
    if of_corpus.tokenizer_digest != of_model.tokenizer_digest and (chosen is None or "tokenizer" in chosen):
        raise ValueError(
            "this text is split by another tokeniser than the one that made the model's words; give the raw text, "
            "with the model's own tokeniser if it had one"
        )
    if of_corpus.rules != of_model.rules and (chosen is None or "rules" in chosen):
        raise ValueError(
            f"this text was split by version {of_corpus.rules} of the rules for words, and the model's by version "
            f"{of_model.rules}; give the raw text, and the model prepares it as before"
        )
    names = list(TOKEN_OPTIONS)
    # Which separator it is makes no difference to an item.
    if (of_corpus.item_separator is None) != (of_model.item_separator is None):
        names.insert(0, "item_separator")
    corpus_options = of_corpus.word_steps.to_fields()
    model_options = of_model.word_steps.to_fields()
    for name in names:
        if corpus_options[name] != model_options[name] and (chosen is None or name in chosen):
            raise ValueError(
                f"this text is prepared with {name}={corpus_options[name]!r:.60}, but the model's words were made with "
                f"{name}={model_options[name]!r:.60}; give the raw text without that option, and the model prepares "
                "it as before"
            )
