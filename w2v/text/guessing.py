"""Telling from a sample whether text is raw prose, and in which language, where that changes its tokens."""

from collections import Counter
from collections.abc import Collection, Hashable
from typing import NamedTuple

from w2v.text.segmenters import TRADITIONAL_CHINESE
from w2v.text.words import pattern

SAMPLE_CHARACTERS = 100_000


class Language(NamedTuple):
    """A language's code and its name."""

    code: str
    name: str


class _UnspacedWriting(NamedTuple):
    """How to recognise running text in a language without spaces. Names and lists lack its function words."""

    language: Language
    letters: str
    """The inside of a pattern's class."""
    shortest_clause: float
    """The mean run of letters is shorter than this once the text has been segmented."""
    function_words: str
    function_word_rate: float
    """Running text has at least this many of them for each letter."""


_UNSPACED_WRITINGS = (
    _UnspacedWriting(
        Language("ja", "Japanese"), r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc", 4, "の は を に が て", 0.05
    ),
    _UnspacedWriting(Language("zh", "Chinese"), r"\p{Han}", 3, "的 了 是 不 在 有 我 他 这 這 之 也 而 以 和 很", 0.03),
    _UnspacedWriting(Language("th", "Thai"), r"\p{Thai}", 10, "ที่ และ การ ของ ใน ได้ ไม่ เป็น มี จะ ให้ ว่า", 0.01),
    _UnspacedWriting(Language("lo", "Lao"), r"\p{Lao}", 10, "ທີ່ ແລະ ການ ຂອງ ໃນ ໄດ້ ບໍ່ ເປັນ ມີ ຈະ ໃຫ້", 0.01),
    _UnspacedWriting(Language("km", "Khmer"), r"\p{Khmer}\u200b", 10, "និង ការ ដែល បាន នៅ មាន ជា របស់ មិន", 0.01),
    _UnspacedWriting(Language("my", "Burmese"), r"\p{Myanmar}", 9, "သည် ကို များ နှင့် တယ် မှာ ပါ တွင် ရန်", 0.01),
    _UnspacedWriting(Language("bo", "Tibetan"), r"\p{Tibetan}", 14, "་དང་ ་ཀྱི ་གི ་ནི་ ་ལ་ ་ཡིན ་པ", 0.01),
)
UNSPACED_SHARE = 0.3
"""Of the characters other than white space. Below this, the script is only quoted in another language's text."""
TRADITIONAL_SHARE = 0.1
"""Of Chinese characters that the simplified character set GB 2312 lacks."""

ENGLISH = Language("en", "English")
_FUNCTION_WORDS = {
    ENGLISH: "the and of to that with is was",
    Language("fr", "French"): "et les des est une dans qui pas pour je",
    Language("it", "Italian"): "di che è per della non gli sono più anche",
    Language("ca", "Catalan"): "els amb és per dels però més això aquest perquè",
    Language("de", "German"): "und der die das nicht ist ein sich mit ich",
    Language("tr", "Turkish"): "ve bir bu için ile çok olarak daha gibi değil",
    Language("es", "Spanish"): "y el los las del por con una pero su lo más",
    Language("pt", "Portuguese"): "não uma com os do da em é ao mais um",
    Language("gl", "Galician"): "unha un non os do da en é ao máis coa",
    Language("ro", "Romanian"): "și şi în să cu pentru este din nu sau care",
    Language("nl", "Dutch"): "het een van niet dat op voor zijn met ook te",
    Language("sv", "Swedish"): "och att är för inte som på till av ett med",
    Language("da", "Danish"): "og at er ikke som på til af med hvad efter nogle",
    Language("no", "Norwegian"): "og å er ikke som på til av med hva etter noen",
    Language("fi", "Finnish"): "ja on ei että tai jos kun ovat myös mutta se oli",
    Language("hu", "Hungarian"): "az és hogy nem egy vagy meg ha csak már volt",
    Language("pl", "Polish"): "się nie że jest w z na do jak od tylko",
    Language("cs", "Czech"): "se je že v na jako pro jsou jsem nebo když který",
    Language("sk", "Slovak"): "sa je že v na ako pre sú som alebo keď ktorý",
    Language("sl", "Slovene"): "je v na za da ki ali lahko če tudi kot",
    Language("ru", "Russian"): "и в не что на это как с он если только",
    Language("uk", "Ukrainian"): "і у не що на це як з та якщо або до",
    Language("bg", "Bulgarian"): "и в не че на да се е от ще са това",
    Language("el", "Greek"): "και το να του την της με για που είναι",
    Language("id", "Indonesian"): "yang dan untuk dengan ini dari tidak dalam akan pada",
    Language("ar", "Arabic"): "في من على أن إلى التي عن هذا هذه الذي",
    Language("fa", "Persian"): "در به از که این را است برای با آن",
}
FUNCTION_WORD_SHARE = 0.04
FEWEST_FUNCTION_WORDS = 6
"""Of a language's list. A related language shares a few of them, but not most."""

_WORD_IN_MARKS = r"[\p{P}\p{S}]*+(\p{L}[\p{L}\p{M}\u200c\u200d]*+(?:['’\-][\p{L}\p{M}]++)*+)([\p{P}\p{S}]*+)"
_SENTENCE_ENDING = r"\p{Sentence_Terminal}"
_CLAUSE_ENDING = r"[,;|\u060c]"
WORD_SHARE = 0.6
ENDING_SHARE = 0.01
"""At least this share of the words of prose ends a sentence, with the mark attached."""
LIST_SHARE = 0.25
"""A comma follows about a tenth of the words of prose. With more than this, they are items of lists."""
FEWEST_TWINS = 5


def unspaced_language(sample: str) -> Language | None:
    """Return the language of raw text that has no spaces between its words, or None for any other text."""
    if sample.isascii():
        return None
    n_characters = sum(map(len, sample.split()))
    for writing in _UNSPACED_WRITINGS:
        runs = pattern(f"[{writing.letters}]+").findall(sample)
        n_letters = sum(map(len, runs))
        if n_letters <= UNSPACED_SHARE * n_characters or n_letters < writing.shortest_clause * len(runs):
            continue
        if sum(map(sample.count, writing.function_words.split())) < writing.function_word_rate * n_letters:
            continue
        if writing.language.code == "zh" and _is_traditional("".join(runs)):
            return Language(TRADITIONAL_CHINESE, "Chinese in traditional characters")
        return writing.language
    return None


def _is_traditional(letters: str) -> bool:
    return letters.encode("gb2312", errors="replace").count(b"?") > TRADITIONAL_SHARE * len(letters)


def spaced_language(sample: str) -> Language | None:
    """Return the language of prose if its commonest words are those of one that is listed here."""
    counts = Counter(sample.lower().split())
    occurrences = {}
    for language, words in _FUNCTION_WORDS.items():
        found = [counts[word] for word in words.split() if word in counts]
        if len(found) >= FEWEST_FUNCTION_WORDS and sum(found) >= FUNCTION_WORD_SHARE * counts.total():
            occurrences[language] = sum(found)
    return max(occurrences, key=occurrences.__getitem__, default=None)


def has_english_function_words(words: Collection[Hashable]) -> bool:
    """Return whether most of the commonest words of English are among these."""
    return sum(word in words for word in _FUNCTION_WORDS[ENGLISH].split()) >= FEWEST_FUNCTION_WORDS


def language_of(sample: str) -> Language | None:
    """Return the language of raw text, if it is one of those that can be recognised."""
    return unspaced_language(sample) or spaced_language(sample)


def twins_of_prose(sample: str) -> tuple[str, str] | None:
    """Return a word that occurs both bare and with a mark attached, if the text plainly is prose that nobody split.

    Prose is mostly words, and some of those end a sentence. Ids and addresses are no words; tokenised text has its
    marks apart or none at all; and lists have too many commas.
    """
    counts = Counter(sample.split())
    match_word = pattern(_WORD_IN_MARKS).fullmatch
    n_words = 0
    n_before_commas = 0
    n_before_endings = 0
    twins = {}
    for token, count in counts.items():
        match = match_word(token)
        if match is None:
            continue
        word, marks = match.groups()
        n_words += count
        if not marks:
            continue
        if pattern(_CLAUSE_ENDING).search(marks):
            n_before_commas += count
        elif pattern(_SENTENCE_ENDING).search(marks):
            n_before_endings += count
            if word in counts:
                twins[token] = word

    are_words = n_words >= WORD_SHARE * counts.total()
    has_sentences = n_before_endings >= max(ENDING_SHARE * n_words, counts["."]) and len(twins) >= FEWEST_TWINS
    are_lists = n_before_commas > LIST_SHARE * n_words
    if not are_words or not has_sentences or are_lists:
        return None
    commonest = max(twins, key=counts.__getitem__)
    return twins[commonest], commonest
