"""What counts as a word's context: its neighbours, its neighbours with their offsets, or its arcs in a parse."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from w2v.corpus.aliases import CorpusFiles, Key
from w2v.corpus.text_files import files_of
from w2v.files import FormatError, PathLike, name_of
from w2v.records import read_lines

KINDS = "window", "structured", "dependency"

CONLLU_COLUMNS = 10
ID, FORM, TAG, HEAD, RELATION = 0, 1, 3, 6, 7
MAX_HEAD_DIGITS = 8
# The labels from before Universal Dependencies.
_PREPOSITIONS = "prep", "adpmod"
_OBJECTS_OF_PREPOSITIONS = "pobj", "adpobj"


class Token(NamedTuple):
    """A word of a parsed sentence."""

    word: str
    head: int
    """The head's place in the sentence, from 0; -1 for the root."""
    relation: str
    tag: str = "_"


def read_conllu(path: PathLike, encoding: str = "utf-8") -> Iterator[list[Token]]:
    """Read the parsed sentences of a CoNLL-U file, without its multiword tokens and empty nodes.

    Parameters
    ----------
    path : path
        The file, which may be compressed.
    encoding : str, default "utf-8"
        Its encoding.

    Yields
    ------
    list of Token
        Each token has a `word`, the place of its `head` (-1 for the root), a `relation` and a `tag`.

    Raises
    ------
    FormatError
        If a line is not CoNLL-U, or a head lies outside its sentence.
    """
    sentence: list[Token] = []
    first_line = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells = line.strip().split("\t")
        if cells == [""] or _is_skipped(cells):
            continue
        if sentence and cells[ID] == "1":
            yield _checked(sentence, path, first_line)
            sentence = []
        if not _is_token(cells, len(sentence) + 1):
            raise FormatError(
                f"{name_of(path)}, line {number}: expected CoNLL-U's ten columns with tabs between them, for token "
                f"{len(sentence) + 1} and with a head, but found {line[:50]!r}; give the output of a dependency parser"
            )
        if not sentence:
            first_line = number
        sentence.append(Token(cells[FORM], int(cells[HEAD]) - 1, cells[RELATION], cells[TAG]))
    if sentence:
        yield _checked(sentence, path, first_line)


def _is_skipped(cells: list[str]) -> bool:
    """Return True for a comment, a multiword token such as 3-4, or an empty node such as 5.1."""
    if cells[ID].startswith("#"):
        return True
    return len(cells) == CONLLU_COLUMNS and ("-" in cells[ID] or "." in cells[ID])


def _is_token(cells: list[str], expected_id: int) -> bool:
    if len(cells) != CONLLU_COLUMNS or cells[ID] != str(expected_id):
        return False
    return cells[HEAD].isdecimal() and len(cells[HEAD]) <= MAX_HEAD_DIGITS


def _checked(sentence: list[Token], path: PathLike, line: int) -> list[Token]:
    if max(token.head for token in sentence) >= len(sentence):
        raise FormatError(f"{name_of(path)}, line {line}: a head lies outside this sentence; is the file whole?")
    return sentence


def _key_of(token: Token) -> str:
    return "_".join(token.word.lower().split())


def arcs(sentence: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """Yield (place, context) for both ends of each arc, with prepositions in the relation (Levy and Goldberg 2014)."""
    words = [_key_of(token) for token in sentence]
    links = {place: (token.head, token.relation) for place, token in enumerate(sentence) if token.head >= 0}
    for place, token in enumerate(sentence):
        is_case_marker = token.relation == "case" and token.tag in ("ADP", "_")
        if is_case_marker and token.head in links and place in links:
            head, relation = links[token.head]
            links[token.head] = head, f"{relation}:{words[place]}"
            del links[place]
        elif token.relation in _OBJECTS_OF_PREPOSITIONS:
            preposition = sentence[token.head]
            if preposition.relation in _PREPOSITIONS and preposition.head >= 0:
                links[place] = preposition.head, f"{preposition.relation}:{words[token.head]}"
                links.pop(token.head, None)
    for place, (head, relation) in links.items():
        yield head, f"{relation}_{words[place]}"
        yield place, f"{relation}I_{words[head]}"


def dependency_pairs(paths: CorpusFiles, encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """Read CoNLL-U files as (word, context) pairs, such as ("discovers", "nsubj_scientist"), in lower case.

    Parameters
    ----------
    paths : path or iterable of paths
        Files or folders.
    encoding : str, default "utf-8"
        Their encoding.

    Yields
    ------
    tuple of (str, str)
        A pair for each end of each arc. The relation has an `I` after it at the dependent's end.
    """
    for path in files_of(paths):
        for sentence in read_conllu(path, encoding):
            for place, context in arcs(sentence):
                yield _key_of(sentence[place]), context


def contexts(sentence: Sequence[Hashable], place: int, kind: str = "window", window: int = 2) -> list[Key]:
    """List the contexts that a model would see for one word of a sentence.

    Parameters
    ----------
    sentence : sequence
        Words, or a sentence from `read_conllu`, which dependency contexts need.
    place : int
        The word's index in the sentence.
    kind : {"window", "structured", "dependency"}, default "window"
        Whether a context is a word, a (word, offset) pair, or a `relation_word` string.
    window : int, default 2
        How far the first two kinds reach to each side.

    Returns
    -------
    list
        The contexts.

    Raises
    ------
    ValueError
        If the kind or the window is not valid.
    TypeError
        If the sentence is a string, or lacks the parse that the kind needs.

    Examples
    --------
    >>> contexts(["the", "cat", "sat"], 1, "structured")
    [('the', -1), ('sat', 1)]
    """
    if kind not in KINDS or window < 1:
        raise ValueError(f"the kind is one of {', '.join(KINDS)}, and the window at least 1; not {kind!r} and {window}")
    parsed = [token for token in sentence if isinstance(token, Token)]
    if isinstance(sentence, str) or (kind == "dependency" and len(parsed) < len(sentence)):
        raise TypeError("the sentence is a list of words or, as dependency contexts need, one from read_conllu")
    place = range(len(sentence))[place]  # counts a negative place from the end, and refuses one that is outside
    if kind == "dependency":
        return [context for end, context in arcs(parsed) if end == place]

    words = [token.word if isinstance(token, Token) else token for token in sentence]
    reach = range(max(place - window, 0), min(place + window + 1, len(words)))
    neighbours = [other for other in reach if other != place]
    if kind == "structured":
        return [(words[other], other - place) for other in neighbours]
    return [words[other] for other in neighbours]
