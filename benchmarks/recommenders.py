"""Score recommendations on the Online Retail log, time its daily updates, and time a filter against NumPy.

The log loses its returns, its unknown customers and the repeats in an invoice. Models train on the rows before the
split, and foretell the last item of each later invoice. Each round has another seed.
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd
from timing import add_rounds_option, describe_ratios, print_header, table_row, timed

import w2v

SPLIT = "2011-11-20"
DAYS_OF_UPDATES = 42
LEAST_HIT_RATE = 0.30
LARGEST_LOSS_BY_UPDATES = 0.01
LEAST_GAIN_IN_TIME = 10
FILTERED_KEYS = 100_000
VOCABULARIES = (200_000, 1_000_000)
QUERIES = 50


def read_invoices(path: Path) -> pd.DataFrame:
    """Return the rows that count."""
    rows = pd.read_csv(path, dtype=str)
    is_sale = ~rows["InvoiceNo"].str.startswith("C") & rows["CustomerID"].notna()
    return rows[is_sale].drop_duplicates(["InvoiceNo", "StockCode"])


def sessions_of(rows: pd.DataFrame, words: tuple[str, ...] = ()) -> w2v.Sessions:
    """Return each invoice as a session."""
    return w2v.Sessions(rows, by="InvoiceNo", item="StockCode", order="InvoiceDate", words=words)


def with_range(values: list[float]) -> str:
    """Write the mean and the range."""
    return f"{mean(values):.3f} ({min(values):.3f}-{max(values):.3f})"


def score_models(rows: pd.DataFrame, rounds: int, workers: int) -> list[str]:
    """Print the scores of each way to get a model, and return the targets that were missed."""
    log = sessions_of(rows)
    past, _ = log.split(SPLIT)
    past_with_titles, _ = sessions_of(rows, ("Description",)).split(SPLIT)
    dates = rows["InvoiceDate"].str[:10]
    last_dates = sorted(set(dates[dates < SPLIT]))[-DAYS_OF_UPDATES:]
    days = [sessions_of(rows[dates == date]) for date in last_dates]
    before_updates, _ = log.split(last_dates[0])

    results: dict[str, list] = {}

    def note(name: str, model: w2v.Word2Vec, seconds: float) -> None:
        ours, *baselines = w2v.evaluate_recommendations(model, log, SPLIT)
        results.setdefault(name, []).append((ours, seconds))
        for baseline in baselines:
            results[baseline.method] = [(baseline, 0.0)]

    for seed in range(1, rounds + 1):
        train = partial(w2v.train, verbose=False, seed=seed, workers=workers)
        seconds, model = timed(partial(train, past))
        note("full run", model, seconds)
        seconds, model = timed(partial(train, past_with_titles))
        note("full run with titles", model, seconds)
        seconds, model = timed(partial(train, before_updates))
        note("no update", model, seconds)
        times = [timed(partial(model.update, day, earlier=log))[0] for day in days]
        note("daily updates", model, mean(times))

    print_header(["Method", "Hit rate at 10", "NDCG", "Coverage", "Seconds for a run"])
    for name, outcomes in results.items():
        scores = [score for score, _ in outcomes]
        cells = [with_range([score.hit_rate for score in scores])]
        cells.append(f"{mean(score.ndcg for score in scores):.3f}")
        cells.append(f"{mean(score.coverage for score in scores):.3f}")
        cells.append(f"{median(seconds for _, seconds in outcomes):.3f}")
        print(table_row([name, *cells]))

    full = mean(score.hit_rate for score, _ in results["full run"])
    updated = mean(score.hit_rate for score, _ in results["daily updates"])
    pairs = zip(results["full run"], results["daily updates"], strict=True)
    gains = [whole / daily for (_, whole), (_, daily) in pairs]
    print(f"\nAn update is {describe_ratios(gains)} as quick as a full run.\n")
    misses = []
    if full < LEAST_HIT_RATE:
        misses.append(f"the hit rate is {full:.3f}, under {LEAST_HIT_RATE}")
    if full - updated > LARGEST_LOSS_BY_UPDATES:
        misses.append(f"updates are {full - updated:.3f} under a full run")
    if median(gains) < LEAST_GAIN_IN_TIME:
        misses.append(f"an update is only {median(gains):.1f}x as quick as a full run")
    return misses


def time_filters(n_keys: int, rounds: int) -> None:
    """Print the milliseconds of a filtered query. NumPy has its rows, unit vectors and query ready."""
    random = np.random.default_rng(0)
    model = w2v.Word2Vec(min_count=1)
    model.build_vocab_from_freq({f"sku{number}": 1 for number in range(n_keys)})
    model.syn1neg = random.standard_normal((n_keys, model.vector_size), np.float32)
    keys = model.wv.index_to_key
    rows = np.sort(random.choice(n_keys, FILTERED_KEYS, replace=False))
    listed = [keys[row] for row in rows]
    prepared = w2v.KeyFilter(listed)
    outputs = model.output_vectors.get_normed_vectors()
    history = keys[:5]
    query = model.wv[history].mean(axis=0)

    def best_of(scores: np.ndarray) -> np.ndarray:
        best = np.argpartition(scores, -10)[-10:]
        return rows[best[np.argsort(-scores[best])]]

    ways = {
        "KeyFilter": lambda: model.recommend(history, only=prepared),
        "list": lambda: model.recommend(history, only=listed),
        "NumPy, all rows": lambda: best_of((outputs @ query)[rows]),
        "NumPy, gathered": lambda: best_of(outputs[rows] @ query),
    }
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, way in ways.items():
            way()
            n_calls = 2 if name == "list" else QUERIES
            seconds, _ = timed(lambda way=way, n_calls=n_calls: [way() for _ in range(n_calls)])
            times[name].append(1000 * seconds / n_calls)
    for name, milliseconds in times.items():
        spread = f"{median(milliseconds):.1f} ({min(milliseconds):.1f}-{max(milliseconds):.1f})"
        print(table_row([f"{n_keys:,}", name, spread]))


def main() -> None:
    """Print the two tables, and the targets that were missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="Online Retail (Chen et al. 2012) as a CSV file")
    parser.add_argument("--threads", type=int, default=-1, help="for training; by default all cores")
    add_rounds_option(parser)
    arguments = parser.parse_args()

    misses = score_models(read_invoices(arguments.log), arguments.rounds, arguments.threads)
    print_header(["Keys", f"Filter of {FILTERED_KEYS:,}", "Milliseconds"])
    for n_keys in VOCABULARIES:
        time_filters(n_keys, arguments.rounds)
    print(f"\nMissed: {'; '.join(misses) or 'nothing'}.")


if __name__ == "__main__":
    main()
