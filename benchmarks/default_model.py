"""Time and score the default model, beside the same recipe with trained n-grams and without subwords.

Each run is a whole process, from the text file to a saved model. The scores are those of the last round.
"""

import argparse
import csv
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from processes import W2V, Scorer, add_score_option, train_command
from scipy.stats import spearmanr
from timing import add_rounds_option, print_header, table_row, timed

import w2v
from w2v.vectors import search

RECIPES = [(), ("--no-affixes",), ("--no-subwords",)]


def sentence_score(model: Path, rated_pairs: Path) -> float:
    """Return 100 times Spearman's correlation of the ratings with the cosines of default sentence vectors."""
    with open(rated_pairs, encoding="utf-8", newline="") as file:
        firsts, seconds, ratings = zip(*csv.reader(file), strict=True)
    vectors = search.unit(w2v.SentenceVectors(model).fit_transform([*firsts, *seconds]))
    cosines = (vectors[: len(firsts)] * vectors[len(firsts) :]).sum(axis=1)
    return 100 * float(spearmanr(cosines, list(map(float, ratings))).statistic)


def all_scores(model: Path, arguments: argparse.Namespace) -> dict[str, float]:
    """Return the scores that the command line asks for, by name."""
    vectors = model.with_suffix(".vec")
    subprocess.run([*W2V, "convert", str(model), str(vectors)], check=True)
    scores = Scorer(arguments.score, arguments.corpus).scores(vectors)
    if arguments.neighbours:
        scores |= Scorer(arguments.neighbours, arguments.corpus).scores(vectors)
    if arguments.sentences:
        scores["sentences"] = sentence_score(model, arguments.sentences)
    return scores


def main() -> None:
    """Print a row for each recipe."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a text file")
    parser.add_argument("--neighbours", help="another command like that of --score, which judges the neighbours")
    parser.add_argument("--sentences", type=Path, help="a CSV file of two sentences and a rating a row, with no header")
    add_score_option(parser)
    add_rounds_option(parser)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        models = {flags: Path(folder, f"{number}.w2v") for number, flags in enumerate(RECIPES)}
        times: dict[tuple[str, ...], list[float]] = {flags: [] for flags in RECIPES}
        for _ in range(arguments.rounds):
            for flags, model in models.items():
                command = train_command(arguments.corpus, model, *flags)
                seconds, _ = timed(partial(subprocess.run, command, check=True))
                times[flags].append(seconds)
        scores = {flags: all_scores(model, arguments) for flags, model in models.items()}

    print_header(["Flags", *scores[RECIPES[0]], "Seconds"])
    for flags in RECIPES:
        spread = f"{median(times[flags]):.1f} ({min(times[flags]):.1f}-{max(times[flags]):.1f})"
        print(table_row([" ".join(flags) or "None", *(f"{score:.1f}" for score in scores[flags].values()), spread]))


if __name__ == "__main__":
    main()
