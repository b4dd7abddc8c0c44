"""The table of named models and the typed keywords agree with the models and the options for text."""

from w2v import models
from w2v.text.prepared import STEP_OPTIONS
from w2v.text.raw_options import READING_OPTIONS
from w2v.workflows.catalogue import MODELS
from w2v.workflows.keywords import ModelKeywords, TextKeywords
from w2v.workflows.named_models import WITHOUT_EFFECT


def arguments_of(class_name):
    return getattr(models, class_name).argument_names() - WITHOUT_EFFECT


def test_the_keywords_of_models_are_their_arguments():
    expected = {"subwords"}
    for kind in MODELS.values():
        expected |= arguments_of(kind.class_name)
        if kind.subword_class_name:
            expected |= arguments_of(kind.subword_class_name)
    assert ModelKeywords.__optional_keys__ == expected


def test_the_keywords_for_text_are_the_options_of_prepare():
    assert TextKeywords.__optional_keys__ == {"prepare", *READING_OPTIONS, *STEP_OPTIONS}


def test_no_keyword_is_both_a_models_and_for_text():
    assert ModelKeywords.__optional_keys__.isdisjoint(TextKeywords.__optional_keys__)


def test_the_table_names_only_settings_that_its_models_take():
    for kind in MODELS.values():
        assert {*kind.implied, *kind.space} <= arguments_of(kind.class_name)
