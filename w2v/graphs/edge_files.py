"""Reading edge lists that are text, with any usual delimiter, comments and header."""

import ast
import math
import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from w2v.graphs._edge_lines import scan_edges
from w2v.graphs.edge_columns import MISSING, NAME_THE_ENDS, ColumnChoice, choose_columns, is_number, named_ends
from w2v.graphs.graph import UNWEIGHTED, GraphBuilder
from w2v.records import Reading, RecordError, Remedy, ids, split_lines
from w2v.records.csv_rows import NumberedCells, split_line, split_rows
from w2v.records.headers import SAMPLE_LINES

WHITE_SPACE = " "
"""As a delimiter, any run of spaces and tabs."""
DELIMITERS = "\t,;|"
MOST_LINES = 0.9
MOST_SURNAMES_AS_GIVEN_NAMES = 0.1
MOST_SURNAMES_FOR_A_GIVEN_NAME = 3
COMMENT_MARKS = ("#", "%")
HAS_HEADER = Remedy("if it names the columns", "header", True)
HAS_NO_HEADER = Remedy("if it is an edge", "header", False)
ENDS_WITH_A_WEIGHT = Remedy("if each line is two nodes and a weight", "weighted", True)
NAME_THE_DELIMITER = Remedy("to say what stands between the cells", "delimiter")
WORDS_FOR_MISSING = frozenset({"NA", "null", "nan", "None"})
"""Among names that are not numbers, these may be real ones: Namibia's code, or a package."""
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")
_PLAIN_COMMENT = re.compile(r"[#%](\s|[#%=-]|$)")
_ATTRIBUTES = re.compile(r"[ \t,;](\{('.*)?\})$")  # as NetworkX writes them: a b {'weight': 2}
_OTHER_FORMAT = re.compile(
    r'<\?xml|<graphml|<gexf|graph\s*\[|(di)?graph\b.*\{$|\*vertices|\{\s*("|$)|\[\s*([\[{]|$)', re.I
)


def split_cells(line: str, delimiter: str, quoted: bool | None = None) -> list[str]:
    """Return the cells of one line, without the white space around them."""
    if delimiter == WHITE_SPACE:
        return [cell for cell in split_line(line.replace("\t", " "), delimiter, quoted) if cell]
    return [cell.strip(" \t") for cell in split_line(line, delimiter, quoted)]


def find_delimiter(lines: list[str], name: str) -> str:
    """Return the first of the usual delimiters that nearly all these lines have, or else white space."""
    for delimiter in DELIMITERS:
        n_split = sum(len(split_cells(line.strip(), delimiter)) > 1 for line in lines)
        if n_split < MOST_LINES * len(lines):
            continue
        if delimiter != "\t" and all(_is_inside_words(delimiter, line) for line in lines):
            problem = f"{name}: {lines[0][:60]!r} could be split at {delimiter!r} or at white space"
            raise RecordError(problem, NAME_THE_DELIMITER)
        return delimiter
    return WHITE_SPACE


def _is_inside_words(delimiter: str, line: str) -> bool:
    words = line.split()
    return '"' not in line and len(words) > 1 and all(delimiter in word.strip(delimiter) for word in words[:2])


def _is_cut_in_brackets(cell: str) -> bool:
    """Whether this is the start of a tuple, such as NetworkX writes for the nodes of a grid."""
    return re.fullmatch(r"\([\d'][^)]*", cell) is not None


def is_filled(line: str) -> bool:
    """Return whether a line is neither blank nor plainly a comment."""
    return bool(line.strip()) and not _PLAIN_COMMENT.match(line.lstrip())


def _without_attributes(line: str) -> str:
    return _ATTRIBUTES.sub("", line) if line.endswith("}") else line


def _is_pandas_numbering(row: list[str]) -> bool:
    """Whether this is the header that pandas writes for columns without names."""
    return row == [str(place) for place in range(len(row))]


def _may_be_cut_at_spaces(rows: list[list[str]]) -> bool:
    """Whether rows of more than two words could as well be two names that hold spaces."""
    if len(rows[0]) == 2 or all(is_number(cell) for row in rows for cell in row[:2]):
        return False
    if any(cell[0].isalpha() and cell.lower() not in MISSING for row in rows for cell in row[2:]):
        return True
    # Before a number, two words are likely one name if they keep coming together, and only so.
    pairs = {(row[0], row[1]) for row in rows}
    words = {word for pair in pairs for word in pair}
    if len(words) == 2 * len(pairs) and 2 * len(pairs) <= len(rows):
        return True
    return all(row[2].isdecimal() for row in rows) and _are_like_full_names(pairs)


def _are_like_full_names(pairs: set[tuple[str, str]]) -> bool:
    """Whether these are like given names and surnames, which have capitals and seldom change places.

    The start of a sorted list of edges differs in having few sources, with many targets each.
    """
    given_names = {given_name for given_name, _ in pairs}
    surnames = {surname for _, surname in pairs}
    if not all(_is_like_a_name(word) for word in given_names | surnames):
        return False
    if len(surnames) > MOST_SURNAMES_FOR_A_GIVEN_NAME * len(given_names):
        return False
    return len(given_names & surnames) <= MOST_SURNAMES_AS_GIVEN_NAMES * len(surnames)


def _is_like_a_name(word: str) -> bool:
    return word[0].isupper() and not word.isupper() and not any(map(str.isdigit, word))


def _without_point_zero(name: str) -> str:
    return name.removesuffix(".0") if _WHOLE_FLOAT.fullmatch(name) else name


class _FirstEdge:
    """Watches whether a later edge has a node of the first. If none does, the first line may have been a header."""

    def __init__(self) -> None:
        self._pair: np.ndarray | None = None
        self.recurs = False

    def see(self, pairs: np.ndarray) -> None:
        if self.recurs or not len(pairs):
            return
        if self._pair is None:
            self._pair = pairs[0].copy()
            pairs = pairs[1:]
        self.recurs = bool(np.isin(pairs, self._pair).any())


class EdgeFile:
    """One edge list. Its first lines decide how all are read.

    Parameters
    ----------
    blocks : iterator of bytes
        What `read_line_blocks` yields.
    name : str
        The file's name, for messages.
    reading : Reading
        What the user has said of the delimiter, the header and quotes.
    choice : ColumnChoice
        What the user has said of the columns.
    """

    def __init__(self, blocks: Iterator[bytes], name: str, reading: Reading, choice: ColumnChoice) -> None:
        self._name = name
        self._reading = reading
        self._choice = choice
        self._sample: list[tuple[int, str]] = []
        taken = []
        n_lines = 0
        for block in blocks:
            taken.append(block)
            lines = enumerate(split_lines(block), n_lines + 1)
            self._sample += islice((entry for entry in lines if is_filled(entry[1])), SAMPLE_LINES)
            n_lines += block.count(b"\n")
            if len(self._sample) >= SAMPLE_LINES:
                break
        self._blocks = chain(taken, blocks)
        self._first_edge = _FirstEdge()
        self._notes: list[str] = []
        self._n_comments = 0
        """Of those that have as many cells as an edge."""
        self._weight_attribute = choice.weight_column or "weight"
        self._has_weight_attribute = False

    def _where(self, line: int) -> str:
        return f"{self._name}, line {line}"

    def _find_layout(self) -> None:
        first_line = self._sample[0][1].strip()
        if _OTHER_FORMAT.match(first_line):
            raise RecordError(
                f"{self._name} starts with {first_line[:40]!r}, and is not a list of edges; read JSON with pandas, "
                "or GraphML, GML, GEXF, DOT and Pajek with NetworkX, and pass the frame or the graph to w2v.Walks"
            )
        self._has_attributes = _ATTRIBUTES.search(self._sample[-1][1].rstrip()) is not None
        sample = [(number, _without_attributes(line.rstrip(" "))) for number, line in self._sample]
        unmarked = [(number, line) for number, line in sample if not line.lstrip().startswith(COMMENT_MARKS)]
        self._delimiter = self._reading.delimiter or find_delimiter(
            [line for _, line in unmarked or sample], self._name
        )

        # Names may start with a comment's mark, as hashtags do. Then they usually do so in other columns too.
        later_cells = [cell for _, line in sample for cell in self._cells(line)[1:2]]
        self._marks_are_names = not unmarked or any(re.match(r"[#%]\w", cell) for cell in later_cells)
        if not self._marks_are_names:
            sample = unmarked
        rows = [self._cells(line) for _, line in sample]
        self._width = len(rows[0])
        self._first_line = sample[0][0]
        rows = [row for row in rows if len(row) == self._width and any(row)] or rows[:1]

        has_header = self._reading.header
        if has_header is None:
            has_header = self._starts_with_header(rows)
        names = None
        if has_header:
            names = rows.pop(0)
            self._notes.append(f"line {self._first_line} is taken as a header")
            self._first_line += 1
        if self._width < 2:
            problem = f"{self._where(sample[0][0])}: expected the two nodes of an edge, but found {sample[0][1][:60]!r}"
            raise RecordError(problem, NAME_THE_DELIMITER)
        if any(map(_is_cut_in_brackets, rows[0] if rows else ())):
            problem = (
                f"{self._where(self._first_line)}: the delimiter cuts a name in brackets; put such names in quotes"
            )
            raise RecordError(problem, NAME_THE_DELIMITER)
        choice = self._choice
        if self._has_attributes:
            choice = ColumnChoice(choice.source_column, choice.target_column, weighted=False)
        self._columns = choose_columns(names, rows, choice, self._name)
        self._notes += self._columns.notes
        self._study_names(rows)
        if not has_header:
            self._check_headless_start(rows)
        self._may_have_header = self._reading.header is None and not has_header and self._is_like_a_header(rows)

    def _study_names(self, rows: list[list[str]]) -> None:
        """Find out whether the names are numbers, and whether a column has whole ones as floats."""
        ends = (self._columns.source, self._columns.target)
        columns = [[row[place] for row in rows if row[place] not in ids.MISSING] for place in ends]
        self._are_numbers = any(columns) and all(map(is_number, chain(*columns)))
        self._has_float_names = any(column and all(map(_WHOLE_FLOAT.fullmatch, column)) for column in columns)
        if self._has_float_names:
            self._notes.append("names such as 2.0 are read as 2")

    def _check_headless_start(self, rows: list[list[str]]) -> None:
        """Raise if the comments above the first edge could be edges, or if the names may hold spaces."""
        for number, line in self._sample:
            if number < self._first_line and named_ends(self._cells(line)) is None:
                self._is_edge(line, number)
        has_weights = self._columns.weight is not None
        choice = self._choice
        is_explained = choice.source_column is not None or choice.weight_column is not None or choice.weighted
        has_quotes = any('"' in line for _, line in self._sample)
        if self._delimiter != WHITE_SPACE or is_explained or has_quotes:
            return
        if _may_be_cut_at_spaces(rows):
            problem = (
                f"{self._where(self._first_line)}: {' '.join(rows[0])[:60]!r} has {self._width} words, so names may "
                "hold spaces; if they do, write the file with tabs or commas between them"
            )
            if has_weights:
                raise RecordError(problem, ENDS_WITH_A_WEIGHT)
            raise RecordError(problem, *NAME_THE_ENDS)
        source, target = rows[0][:2]
        if has_weights and not is_number(target):
            self._notes.append(f"line {self._first_line} is taken as an edge from {source!r:.40} to {target!r:.40}")

    def _is_like_a_header(self, rows: list[list[str]]) -> bool:
        if len(rows) < 2:
            return False
        if self._delimiter == "," and _is_pandas_numbering(rows[0]):
            self._notes.append(
                f"line {self._first_line} is taken as an edge, and not as pandas' numbers of the columns"
            )
            return True
        return not any(map(is_number, rows[0]))

    def _cells(self, line: str) -> list[str]:
        return split_cells(line, self._delimiter, self._reading.quoted)

    def _starts_with_header(self, rows: list[list[str]]) -> bool:
        first, *rest = rows
        choice = self._choice
        given = [choice.source_column, choice.target_column, choice.weight_column]
        if any(isinstance(column, str) and not column.isdecimal() for column in given) and not self._has_attributes:
            return True
        if not first[0] and len(first) > 2:
            return True
        recurs = any(cell in row[:2] for cell in first[:2] for row in rest)
        if named_ends(first) is not None and not recurs:
            return True
        if _is_pandas_numbering(first) and not recurs and any(not is_number(cell) for row in rest for cell in row[:2]):
            return True
        if not rest or recurs or any(map(is_number, first)):
            return False
        return any(all(is_number(row[place]) for row in rest) for place in range(len(first)))

    def read_into(self, builder: GraphBuilder) -> None:
        """Add the file's edges to a graph."""
        if not self._sample:
            return
        self._find_layout()
        self._unlisted_markers = [name for name in sorted(ids.MISSING) if builder.encoder.find([name])[0] < 0]
        line = 1
        for block in self._blocks:
            n_skipped = min(max(self._first_line - line, 0), block.count(b"\n"))
            block = block.split(b"\n", n_skipped)[-1]
            line += n_skipped
            self._read_block(block, line, builder)
            line += block.count(b"\n")
        if self._may_have_header and not self._first_edge.recurs:
            problem = f"{self._where(self._first_line)}: neither name occurs again, so this line may be a header"
            raise RecordError(problem, HAS_HEADER, HAS_NO_HEADER)
        if self._has_attributes and self._choice.weighted is not False:
            self._report_attribute()
        if self._n_comments:
            self._notes.append(f"{self._n_comments:,} lines as wide as an edge start with # or %, and are skipped")
        for note in self._notes:
            builder.note(note)

    def _report_attribute(self) -> None:
        if self._has_weight_attribute:
            self._notes.append(f"the weights are the attribute {self._weight_attribute!r}")
            return
        absence = f"no edge has the attribute {self._weight_attribute!r}"
        if self._choice.weighted or self._choice.weight_column is not None:
            raise RecordError(f"{self._name}: {absence}")
        self._notes.append(absence)

    def _check_markers(self, pairs: np.ndarray, lines: range | list[int], builder: GraphBuilder) -> None:
        """Raise if a node is what some program writes for a missing value, unless it was known before this file."""
        markers = self._unlisted_markers
        found = builder.encoder.find(markers)
        self._unlisted_markers = [marker for marker, node in zip(markers, found, strict=True) if node < 0]
        for marker, node in zip(markers, found, strict=True):
            if node < 0:
                continue
            if marker in WORDS_FOR_MISSING and not self._are_numbers:
                self._notes.append(f"{marker} is taken as a node's name, and not as a missing value")
                continue
            line = lines[int((pairs == node).any(axis=1).argmax())]
            problem = (
                f"{self._where(line)}: a node's name is missing, since {marker} stands for no value; remove such lines"
            )
            raise RecordError(problem, Remedy("if it is a name, to list all the nodes", "nodes"))

    def _read_block(self, block: bytes, first_line: int, builder: GraphBuilder) -> None:
        source, target, weight, _ = self._columns
        scanned = None
        if not self._has_attributes and not self._has_float_names and self._delimiter.isascii():
            weight_place = -1 if weight is None else weight
            scanned = scan_edges(
                block, builder.encoder, ord(self._delimiter), self._width, source, target, weight_place
            )
        lines: range | list[int]
        weights: np.ndarray | None
        if scanned is None:
            lines, names, weights = self._parse(split_lines(block), first_line)
            if self._has_float_names:
                names = list(map(_without_point_zero, names))
            pairs = builder.encoder.ids(names).reshape(-1, 2)
        else:
            pairs = scanned[0]
            weights = None if weight is None else scanned[1]
            lines = range(first_line, first_line + len(pairs))
        self._check_markers(pairs, lines, builder)
        builder.add(pairs, weights, lambda row: self._where(lines[row]))
        if self._may_have_header:
            self._first_edge.see(pairs)

    def _is_edge(self, line: str, number: int) -> bool:
        if not is_filled(line):
            return False
        if self._marks_are_names or not line.lstrip().startswith(COMMENT_MARKS):
            return True
        cells = self._cells(_without_attributes(line.rstrip(" ")))
        if len(cells) != self._width:
            return False
        if cells[0] in ids.MISSING:  # a spreadsheet's #N/A
            return True
        if self._are_numbers:
            is_edge_put_aside = is_number(cells[0][1:])
            if is_edge_put_aside or not is_number(cells[self._columns.target]):
                self._n_comments += 1
                return False
        raise RecordError(
            f"{self._where(number)}: {line[:60]!r} could be an edge or a comment; "
            "put the name in double quotes, or a space after a comment's mark"
        )

    def _rows(self, lines: list[str], first_line: int) -> Iterator[NumberedCells]:
        lines = [line if self._is_edge(line, number) else "" for number, line in enumerate(lines, first_line)]
        if self._has_attributes:
            lines = [_without_attributes(line.rstrip(" ")) for line in lines]
        if self._delimiter == WHITE_SPACE:
            for number, line in enumerate(lines, first_line):
                yield number, self._cells(line)
            return
        for number, cells in split_rows(
            lines, first_line, self._delimiter, self._reading.quoted, self._width, self._name
        ):
            yield number, [cell.strip(" \t") for cell in cells]

    def _parse(self, lines: list[str], first_line: int) -> tuple[list[int], list[str], np.ndarray | None]:
        """Return each edge's line, its two names in turn, and the weights. This takes any lines, but slowly."""
        source, target, weight, _ = self._columns
        reads_attributes = self._has_attributes and self._choice.weighted is not False
        numbers = []
        names = []
        weights = []
        for number, cells in self._rows(lines, first_line):
            if not any(cells):
                continue
            if len(cells) < self._width or any(cells[self._width :]):
                raise self._wrong_width(number, len(cells))
            if not cells[source] or not cells[target]:
                raise RecordError(f"{self._where(number)}: a node's name is missing")
            numbers.append(number)
            names += [cells[source], cells[target]]
            if weight is not None:
                weights.append(self._weight(cells[weight], number))
            elif reads_attributes:
                weights.append(self._attribute(lines[number - first_line], number))
        return numbers, names, np.array(weights) if weights else None

    def _wrong_width(self, line: int, n_cells: int) -> RecordError:
        problem = f"{self._where(line)}: {n_cells} cells, but the first line has {self._width}"
        if n_cells == self._columns.weight:
            return RecordError(f"{problem}, so the weight is missing")
        problem += "; each line must be one edge, and a name that holds the delimiter must be in double quotes"
        return RecordError(problem, NAME_THE_DELIMITER)

    def _weight(self, cell: str, line: int) -> float:
        if cell.lower() in MISSING:
            return math.nan
        try:
            return float(cell.replace(",", ".") if self._delimiter == ";" else cell)
        except ValueError:
            raise RecordError(f"{self._where(line)}: the weight {cell[:40]!r} is not a number", UNWEIGHTED) from None

    def _attribute(self, text: str, line: int) -> float:
        """The weight among an edge's attributes. As in NetworkX, an edge that has none weighs 1."""
        found = _ATTRIBUTES.search(text.rstrip(" "))
        if found is None or found[1] == "{}":
            return 1.0
        try:
            attributes = ast.literal_eval(re.sub(r"np\.(?:float|int)\d+\(([^()]*)\)", r"\1", found[1]))
            if self._weight_attribute in attributes:
                self._has_weight_attribute = True
            return float(attributes.get(self._weight_attribute, 1))
        except (ValueError, TypeError, SyntaxError, AttributeError):
            raise RecordError(f"{self._where(line)}: cannot read a weight in {found[1][:60]}", UNWEIGHTED) from None
