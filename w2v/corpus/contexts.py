"""What counts as a word's context: its neighbours, its neighbours with their offsets, or its arcs in a parse."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.records import list_files, read_lines

KINDS = "window", "structured", "dependency"
_PREPOSITIONS, _THEIR_OBJECTS = ("prep", "adpmod"), ("pobj", "adpobj")  # the labels from before Universal Dependencies


class Token(NamedTuple):
    word: str
    head: int
    """The head's place in the sentence, from 0; -1 for the root."""
    relation: str
    tag: str = "_"


def read_conllu(path: PathLike, encoding: str = "utf-8") -> Iterator[list[Token]]:
    """The sentences of a CoNLL-U file, without its multiword tokens and empty nodes."""
    sentence, start = list[Token](), 0
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        cells = line.strip().split("\t")
        if cells[0].startswith("#") or (len(cells) == 10 and ("-" in cells[0] or "." in cells[0])):
            continue
        if sentence and cells[0] == "1":
            yield _whole(sentence, path, start)
            sentence = []
        if len(cells) == 10 and cells[0] == str(len(sentence) + 1) and cells[6].isdecimal() and len(cells[6]) < 9:
            start = start if sentence else number
            sentence.append(Token(cells[1], int(cells[6]) - 1, cells[7], cells[3]))
        elif cells != [""]:
            raise FormatError(
                f"{name_of(path)}, line {number}: expected CoNLL-U's ten columns with tabs between them, for token "
                f"{len(sentence) + 1} and with a head, but found {line[:50]!r}; give the output of a dependency parser"
            )
    if sentence:
        yield _whole(sentence, path, start)


def _whole(sentence: list[Token], path: PathLike, line: int) -> list[Token]:
    if max(token.head for token in sentence) >= len(sentence):
        raise FormatError(f"{name_of(path)}, line {line}: a head lies outside this sentence; is the file whole?")
    return sentence


def arcs(sentence: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """(place, context) for both ends of each arc, with prepositions in the relation (Levy and Goldberg 2014)."""
    words = ["_".join(token.word.lower().split()) for token in sentence]
    links = {i: (token.head, token.relation) for i, token in enumerate(sentence) if token.head >= 0}
    for i, token in enumerate(sentence):
        if token.relation == "case" and token.tag in ("ADP", "_") and token.head in links and i in links:
            links[token.head] = links[token.head][0], f"{links[token.head][1]}:{words[i]}"
            del links[i]
        elif (
            token.relation in _THEIR_OBJECTS
            and (above := sentence[token.head]).relation in _PREPOSITIONS
            and above.head >= 0
        ):
            links[i] = above.head, f"{above.relation}:{words[token.head]}"
            links.pop(token.head, None)
    for i, (head, relation) in links.items():
        yield head, f"{relation}_{words[i]}"
        yield i, f"{relation}I_{words[head]}"


def dependency_pairs(paths: PathLike | Iterable[PathLike], encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """The (word, context) pairs of CoNLL-U files or folders, in lower case."""
    for path in list_files([paths] if is_path(paths) else paths):  # type: ignore[arg-type, list-item]
        for sentence in read_conllu(path, encoding):
            yield from (("_".join(sentence[i].word.lower().split()), context) for i, context in arcs(sentence))


def contexts(sentence: Sequence[Any], place: int, kind: str = "window", window: int = 2) -> list[Any]:
    """The contexts of the word at this place: words, (word, offset) pairs, or `relation_word` for a list of Tokens."""
    if kind not in KINDS or window < 1:
        raise ValueError(f"the kind is one of {', '.join(KINDS)}, and the window at least 1; not {kind!r} and {window}")
    if isinstance(sentence, str) or (kind == "dependency" and not all(isinstance(token, Token) for token in sentence)):
        raise TypeError("the sentence is a list of words or, as dependency contexts need, one from read_conllu")
    place = range(len(sentence))[place]
    if kind == "dependency":
        return [context for i, context in arcs(sentence) if i == place]
    words = [token.word if isinstance(token, Token) else token for token in sentence]
    near = [i for i in range(max(place - window, 0), min(place + window + 1, len(words))) if i != place]
    return [(words[i], i - place) if kind == "structured" else words[i] for i in near]
