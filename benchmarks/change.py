"""Check `w2v.change` on real text: its false verdicts where nothing changed, its power where words were swapped."""

import argparse
import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
from corpora import first_tokens, in_short_lines, read_lines
from scipy import stats
from timing import add_rounds_option, describe_ratios, print_header, table_row, timed

import w2v

FDR = 0.05
THREADS = 2
WIKI_TOKENS = 2_000_000
LONGEST_TITLE = 4
OPENING_WORDS = 15
SMALL_SHARE = 0.1
N_THINNED = 250
THINNED_COUNTS = (200, 2000)
TWIN = "_twin"
COPIES = 5
EXCERPTS = 20
EXCERPT_LINES = 7000
COUNT_BANDS = ((40, 80), (80, 200), (200, 1500))
SWAPPED_SHARES = (1.0, 0.5, 0.25)
PAIRS_IN_A_CELL = 12
RETRAINED_RESPLITS = 14
RETRAINED_BLOCKS = 20
AS_AUTO = {"window": 10, "negative": 10, "alpha": 0.08, "ns_exponent": 0.5, "sample": 5e-4, "epochs": 10}

Sentences = list[list[str]]
Cell = tuple[tuple[int, int], float]


def wiki_articles(path: Path, n_tokens: int) -> list[Sentences]:
    """Return the first articles. One starts with a short line whose words open the next line too."""
    lines = [[token.decode() for token in line] for line in first_tokens(read_lines(path), n_tokens)]
    articles: list[Sentences] = [[]]
    for line, following in pairwise(lines):
        opens_next = len(following) > OPENING_WORDS and set(line) <= set(following[:OPENING_WORDS])
        if len(line) <= LONGEST_TITLE and opens_next and articles[-1]:
            articles.append([])
        articles[-1].append(line)
    return articles


def novel_excerpts(path: Path) -> list[Sentences]:
    """Return long excerpts from all over a file of novels, so far apart that each is from another book."""
    lines = path.read_text("utf-8").split("\n")
    excerpts = []
    for start in range(0, len(lines) - EXCERPT_LINES, len(lines) // EXCERPTS):
        paragraphs = "\n".join(lines[start : start + EXCERPT_LINES]).split("\n\n")
        excerpts.append(list(w2v.text.prepare(paragraphs, language="de")))
    return excerpts[:EXCERPTS]


def dealt(documents: Sequence, n_old: int, n_new: int, random: np.random.Generator) -> tuple[list, list]:
    """Deal documents at random to two corpora."""
    shuffled = [documents[number] for number in random.permutation(len(documents))]
    return shuffled[:n_old], shuffled[n_old : n_old + n_new]


def concatenated(
    documents: Sequence[Sentences], n_old: int, n_new: int, random: np.random.Generator
) -> list[Sentences]:
    """Deal documents at random to two corpora, in which nothing shows where a document ends."""
    return [list(chain.from_iterable(side)) for side in dealt(documents, n_old, n_new, random)]


def halves(articles: Sequence[Sentences], random: np.random.Generator) -> list[Sentences]:
    return concatenated(articles, len(articles) // 2, len(articles), random)


def with_reprints(articles: Sequence[Sentences], random: np.random.Generator) -> list[Sentences]:
    """Return halves, in the second of which a tenth of the articles stand several times."""
    old, new = dealt(articles, len(articles) // 2, len(articles), random)
    reprinted = new + (COPIES - 1) * new[: round(SMALL_SHARE * len(new))]
    return [list(chain.from_iterable(old)), concatenated(reprinted, len(reprinted), 0, random)[0]]


def in_shuffled_lines(documents: Sequence[Sentences], random: np.random.Generator) -> list[Sentences]:
    """Return halves, each with its lines in a random order."""
    return [[half[line] for line in random.permutation(len(half))] for half in halves(documents, random)]


def compare(old: object, new: object, seed: int) -> w2v.Changes:
    return w2v.change(old, new, fdr=FDR, seed=seed, workers=THREADS, verbose=False)


def all_words(make: Callable[[np.random.Generator], Sequence], seed: int) -> list[w2v.WordChange]:
    return list(compare(*make(np.random.default_rng(seed)), seed))


def thinned_words(articles: Sequence[Sentences], seed: int) -> list[w2v.WordChange]:
    """Give some words a twin that takes their place in many lines of one half, and in few of the other.

    No line has two twins, so that no twin's contexts change. Returns the twins' results, from a test of all words.
    """
    random = np.random.default_rng(seed)
    old, new = (list(in_short_lines(half)) for half in halves(articles, random))
    counts = Counter(chain.from_iterable(old))
    least, most = THINNED_COUNTS
    candidates = [word for word, count in counts.items() if least <= count < most]
    chosen = set(random.choice(candidates, N_THINNED, replace=False).tolist())

    def with_twin(line: list[str], chance: float) -> list[str]:
        present = sorted(chosen.intersection(line))
        if not present or random.random() > chance:
            return line
        replaced = present[random.integers(len(present))]
        return [f"{word}{TWIN}" if word == replaced else word for word in line]

    changes = compare([with_twin(line, 1) for line in old], [with_twin(line, SMALL_SHARE) for line in new], seed)
    return [change for change in changes if change.word.endswith(TWIN)]


def null_cases(arguments: argparse.Namespace, articles: list[Sentences]) -> Iterator[tuple[str, Callable]]:
    """Yield each case in which no meaning changes, with a function from a seed to its words' results."""
    n_small = round(SMALL_SHARE * len(articles))
    yield "Wikipedia, halves", partial(all_words, partial(halves, articles))
    unequal = partial(concatenated, articles, len(articles) - n_small, n_small)
    yield "Wikipedia, nine tenths and a tenth", partial(all_words, unequal)
    yield "Wikipedia, words made ten times rarer", partial(thinned_words, articles)
    yield "Wikipedia, with reprints", partial(all_words, partial(with_reprints, articles))

    files = sorted(arguments.plays.iterdir())
    n_old = len(files) // 2
    yield "Plays, a file each", partial(all_words, partial(dealt, files, n_old, len(files)))
    plays = [list(w2v.text.prepare(file, documents="paragraph")) for file in files]
    yield "Plays, run together", partial(all_words, partial(concatenated, plays, n_old, len(files)))

    novels = novel_excerpts(arguments.novels)
    for n_novels in (10, 3, 1):
        make = partial(concatenated, novels, n_novels, n_novels)
        yield f"{n_novels} and {n_novels} German novels, run together", partial(all_words, make)
    yield "10 and 10 German novels, sentences shuffled", partial(all_words, partial(in_shuffled_lines, novels))


def report_false_verdicts(arguments: argparse.Namespace, articles: list[Sentences], seeds: range) -> None:
    print_header(["Nothing changed", "Words tested", "p ≤ 0.05", "p ≤ 0.001", "Called changed, in each split"])
    for name, results_for in null_cases(arguments, articles):
        runs = [results_for(seed) for seed in seeds]
        p = np.array([change.p for run in runs for change in run])
        verdicts = [Counter(change.verdict for change in run) for run in runs]
        flagged = ", ".join(str(counts["changed"]) for counts in verdicts)
        if any(counts["unconfirmed"] for counts in verdicts):
            flagged += "; unconfirmed: " + ", ".join(str(counts["unconfirmed"]) for counts in verdicts)
        rates = [f"{np.mean(p <= 0.05):.1%}", f"{np.mean(p <= 0.001):.2%}"]
        print(table_row([name, f"{len(p) // len(runs):,}", *rates, flagged]), flush=True)


def swapped(articles: Sequence[Sentences], seed: int) -> tuple[Sentences, Sentences, dict[str, Cell]]:
    """Return halves, in the second of which pairs of words trade a share of their uses, and each such word's cell."""
    random = np.random.default_rng(seed)
    old, new = halves(articles, random)
    counts = Counter(chain.from_iterable(old + new))
    partners = {}
    cells = {}
    for least, most in COUNT_BANDS:
        words = iter(random.permutation([word for word, count in counts.items() if least <= count < most]).tolist())
        for share in SWAPPED_SHARES:
            for _ in range(PAIRS_IN_A_CELL):
                first, second = islice(words, 2)
                partners.update({first: second, second: first})
                cells.update(dict.fromkeys((first, second), ((least, most), share)))

    def after_swap(word: str) -> str:
        if word not in partners:
            return word
        _, share = cells[word]
        return partners[word] if random.random() < share else word

    return old, [list(map(after_swap, line)) for line in new], cells


def found_by_retraining(old: Sentences, new: Sentences, words: list[str], seed: int) -> set[str]:
    """Return the words that a test finds which trains a model for each side of each re-split, and aligns the two.

    Each word's log distance is standardised by its own re-splits, and the re-splits of all words make up the null.
    """
    random = np.random.default_rng(seed)

    def log_distances(first: Sentences, second: Sentences) -> np.ndarray:
        settings = {**AS_AUTO, "sample": 2 * AS_AUTO["sample"], "polish": True, "workers": THREADS, "min_count": 1}
        models = [w2v.train(side, "cbow", verbose=False, **settings) for side in (first, second)]
        distances = {shift.word: shift.distance for shift in w2v.shifts(*(m.wv.vectors_for_all(words) for m in models))}
        return np.log([distances.get(word, np.nan) for word in words])

    def resplit() -> list[Sentences]:
        sides: list[Sentences] = [[], []]
        for corpus in (old, new):
            cuts = np.linspace(0, len(corpus), RETRAINED_BLOCKS + 1).astype(int)
            for place, block in enumerate(random.permutation(RETRAINED_BLOCKS)):
                sides[place % 2] += corpus[cuts[block] : cuts[block + 1]]
        return sides

    null = np.array([log_distances(*resplit()) for _ in range(RETRAINED_RESPLITS)])

    def standardised(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
        variances = np.nanvar(reference, axis=0, ddof=1)
        return (values - np.nanmean(reference, axis=0)) / np.sqrt((variances + np.median(variances)) / 2)

    pooled = np.concatenate([standardised(row, np.delete(null, left_out, axis=0)) for left_out, row in enumerate(null)])
    pooled = np.sort(pooled[np.isfinite(pooled)])
    n_as_large = len(pooled) - pooled.searchsorted(standardised(log_distances(old, new), null))
    adjusted = stats.false_discovery_control((n_as_large + 1) / (len(pooled) + 1))
    return {word for word, p in zip(words, adjusted, strict=True) if p <= FDR}


def report_power(articles: list[Sentences], seeds: range, with_retraining: bool) -> None:
    found_in_cell: dict[Cell, list[bool]] = {}
    notes = []
    for seed in seeds:
        old, new, cells = swapped(articles, seed)
        changes = compare(old, new, seed)
        flagged = {"One model": {change.word for change in changes.changed}}
        if with_retraining and seed == seeds[0]:
            flagged["Retraining"] = found_by_retraining(old, new, [change.word for change in changes], seed)
        for method, words in flagged.items():
            n_right = len(words & cells.keys())
            notes.append(f"{method}, split {seed}: found {n_right} swapped words and {len(words) - n_right} others.")
        for word, cell in cells.items():
            if word in changes:
                found_in_cell.setdefault(cell, []).append(word in flagged["One model"])

    print_header(["Uses in both halves", *(f"{share:.0%} swapped" for share in SWAPPED_SHARES)])
    for band in COUNT_BANDS:
        rates = [f"{np.mean(found_in_cell[band, share]):.0%}" for share in SWAPPED_SHARES]
        print(table_row([f"{band[0]} to {band[1]:,}", *rates]))
    n_tested = sum(map(len, found_in_cell.values()))
    print(f"\nThe rates are of the {n_tested} swapped words that could be tested, of {len(cells) * len(seeds)}.")
    print("\n".join(notes))


def report_time(articles: list[Sentences], seeds: range) -> None:
    """Time all of `w2v.change` against its one training alone, as gensim does that with the same settings."""
    import gensim

    old, new = halves(articles, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("old.txt", "new.txt", "both.txt")]
        for path, lines in zip(paths, (old, new, old + new), strict=True):
            path.write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
        train = partial(gensim.models.Word2Vec, corpus_file=str(paths[2]), workers=THREADS, **AS_AUTO)
        times = [(timed(partial(compare, paths[0], paths[1], seed))[0], timed(train)[0]) for seed in seeds]
    ours, theirs = np.transpose(times)
    print(
        f"w2v.change takes {np.median(ours):.1f} s, and gensim {np.median(theirs):.1f} s for the training alone: "
        f"{describe_ratios((theirs / ours).tolist())}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiki", type=Path, help="Wikipedia's text, normalised, with a title or a paragraph a line")
    parser.add_argument("plays", type=Path, help="a folder with a file of raw text for each play")
    parser.add_argument("novels", type=Path, help="one file of raw German novels")
    parser.add_argument("--only", choices=["false", "power", "time"], help="run just this part")
    parser.add_argument("--retraining", action="store_true", help="also try a test that retrains on each re-split")
    add_rounds_option(parser)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)

    articles = wiki_articles(arguments.wiki, WIKI_TOKENS)
    seeds = range(1, arguments.rounds + 1)
    parts = {
        "false": partial(report_false_verdicts, arguments, articles, seeds),
        "power": partial(report_power, articles, seeds, arguments.retraining),
        "time": partial(report_time, articles, seeds),
    }
    for name, report in parts.items():
        if arguments.only in (None, name):
            report()
            print(flush=True)


if __name__ == "__main__":
    main()
