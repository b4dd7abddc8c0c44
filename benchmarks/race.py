"""Race w2v against gensim and fastText: whole processes, text file in and .vec out, taking turns."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

HERE = Path(__file__).parent
TREE = {"hs": 1, "negative": 0}
# name: (label, the peer's program, settings, the least ratio aimed at)
RACES = {
    "skipgram": ("Skip-gram", "gensim_file", {"sg": 1}, 40),
    "cbow": ("CBOW", "gensim_file", {"sg": 0}, 18),
    "subwords": ("Subword skip-gram", "fasttext_file", {"sg": 1, "alpha": 0.05, "sample": 1e-4}, 18),
    "skipgram-hs": ("Skip-gram, hierarchical softmax", "gensim_file", {"sg": 1, **TREE}, 4),
    "cbow-hs": ("CBOW, hierarchical softmax", "gensim_file", {"sg": 0, **TREE}, 4),
    "auto": ("No flags, against the default CBOW", "gensim_file", {"sg": 0, "auto": True}, 1),
    "lists": ("Skip-gram from token lists", "gensim_lists", {"sg": 1}, 15),
}
FLAGS = {"vector_size": "--dim", "window": "--window", "negative": "--negative", "epochs": "--epochs"}
FLAGS |= {"alpha": "--lr", "sample": "--sample", "workers": "--threads", "seed": "--seed"}
CHARTED = {"skipgram": "skip-gram", "cbow": "CBOW", "subwords": "subwords", "auto": "with no flags"}
QUICK_BYTES = 20_000_000


def program(name, corpus, out, settings):
    return [sys.executable, str(HERE / "programs.py"), name, corpus, out, json.dumps(settings)]


def matching_rate(alpha, workers, epochs):
    """The rate that gives w2v the same mean rate as gensim has with `corpus_file`.

    Each of its workers measures its own words against the whole corpus, so its rate falls more slowly than it is told.
    """
    return alpha * (1 + (1 - 1 / workers) / epochs)


def w2v_command(peer, corpus, out, settings):
    if settings.get("auto"):
        return [sys.executable, "-m", "w2v", "train", corpus, "-o", out, "-q", f"--threads={settings['workers']}"]
    if peer == "gensim_lists":
        return program("w2v_lists", corpus, out, settings)
    if peer == "gensim_file":
        settings = settings | {"alpha": matching_rate(settings["alpha"], settings["workers"], settings["epochs"])}
    flags = [f"{flag}={settings[name]}" for name, flag in FLAGS.items()]
    flags += ["--hs"] * settings.get("hs", 0) + ["--subwords"] * (peer == "fasttext_file")
    model = "skipgram" if settings["sg"] else "cbow"
    return [sys.executable, "-m", "w2v", "train", corpus, "-o", out, "-q", "--model", model, *flags]


def scores_of(scorer, out):
    """A scorer prints names and numbers in turn, and last the mean."""
    numbers = subprocess.check_output([*scorer, out], text=True).split()[1::2]
    return {"scores": numbers, "quality": float(numbers[-1])}


def measure(command, scorer, out):
    Path(out).unlink(missing_ok=True)
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    return {
        "seconds": seconds,
        "megabytes": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
        **scores_of(scorer, out),
    }


def memory_limit(corpus, out, subwords):
    """w2v's target in MB: the weights, 4 bytes a token, and 200."""
    with open(corpus, "rb") as text, open(out, "rb") as vectors:
        tokens = sum(len(block.split()) for block in iter(lambda: text.read(1 << 20), b""))
        words, dim = map(int, vectors.readline().split())
    return (4 * dim * (2 * words + subwords * 2_000_000) + 4 * tokens) / 1e6 + 200


def race(name, corpus, out, options):
    """w2v runs before and after each run of the peer, each time with a new seed."""
    label, peer, own, target = RACES[name]
    settings = {"vector_size": options.dim, "window": options.window, "negative": options.negative, "alpha": 0.025}
    settings |= {"epochs": options.epochs, "workers": options.threads, "sample": 1e-3} | own
    built_in = {"english": ["english"], "context": ["context", corpus]}.get(options.score)
    scorer = [sys.executable, str(HERE / "score.py"), *built_in] if built_in else shlex.split(options.score)
    result = {"label": label, "peer": peer.partition("_")[0], "target": target, "ours": [], "theirs": []}
    for turn in range(2 * options.rounds + 1):
        command = (program if turn % 2 else w2v_command)(peer, corpus, out, settings | {"seed": turn // 2 + 1})
        result["theirs" if turn % 2 else "ours"].append(measure(command, scorer, out))
    result["memory_limit"] = None if peer == "gensim_lists" else memory_limit(corpus, out, name in ("subwords", "auto"))
    result["ratios"] = [
        theirs["seconds"] / ours["seconds"]
        for i, theirs in enumerate(result["theirs"])
        for ours in result["ours"][i : i + 2]
    ]
    return result


def both(result, field, summary):
    return [summary(run[field] for run in result[side]) for side in ("ours", "theirs")]


def row(result):
    ratios, quality, memory = result["ratios"], both(result, "quality", mean), both(result, "megabytes", max)
    cells = [
        result["label"],
        result["peer"],
        f"{median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})",
        f"{result['target']}x",
        "{:.1f} / {:.1f}".format(*both(result, "seconds", median)),
        "{:.1f} / {:.1f}".format(*quality) + " (worse)" * (quality[0] < quality[1] - 0.7),
        "{:.0f} / {:.0f}".format(*memory) + " (over)" * (memory[0] > (result.get("memory_limit") or memory[0])),
    ]
    return f"| {' | '.join(cells)} |"


def draw(results, path):
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure((8.6, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, label in CHARTED.items():
        if name in results:
            seconds, quality = both(results[name], "seconds", median), both(results[name], "quality", mean)
            sides = [("w2v", "#0b6bcb"), (results[name]["peer"], "#6b7280")][: 1 if name == "auto" else 2]
            for (who, colour), x, y in zip(sides, seconds, quality, strict=False):
                axes.scatter(x, y, 60, colour, zorder=2)
                axes.annotate(
                    f"{who} {label}\n{x:.0f} s",
                    (x, y),
                    (0, 8),
                    textcoords="offset points",
                    ha="center",
                    color=colour,
                    fontsize=9,
                )
            if name != "auto":
                axes.plot(seconds, quality, color="#c9ced6", zorder=1)
                middle = (seconds[0] * seconds[1]) ** 0.5, mean(quality)
                axes.annotate(
                    f"{median(results[name]['ratios']):.0f}x",
                    middle,
                    (0, 4),
                    textcoords="offset points",
                    ha="center",
                    weight="bold",
                )
    axes.set(xscale="log", xlabel="Seconds, text file in to vectors out", ylabel="Quality: mean of five scores")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.1, 0.2)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("corpus", help="plain text, a sentence on each line")
    parser.add_argument(
        "--races", nargs="*", choices=RACES, default=list(RACES), help="which to run; none just redraws"
    )
    parser.add_argument("--quick", action="store_true", help="one round on the first 20 MB")
    for name, default in {"rounds": 3, "threads": 2, "dim": 100, "window": 5, "negative": 5, "epochs": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=" ")
    parser.add_argument(
        "--score", default="english", help="english, context, or a command whose output ends with a score"
    )
    parser.add_argument("--results", type=Path, help="a JSON file that keeps each race's latest runs")
    parser.add_argument("--chart", help="draw the results in this .svg or .png file")
    options = parser.parse_args()

    results = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    print("| Work | Peer | Ratio (range) | Target | Seconds, w2v / peer | Quality | Peak MB |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        corpus = options.corpus
        if options.quick:
            corpus, options.rounds = f"{folder}/start.txt", 1
            with open(options.corpus, "rb") as whole:
                start = whole.read(QUICK_BYTES)
            Path(corpus).write_bytes(start[: max(start.rfind(b" "), start.rfind(b"\n"))] + b"\n")
        for name in options.races:
            results[name] = race(name, corpus, f"{folder}/out.vec", options)
            print(row(results[name]), flush=True)
            if options.results:
                options.results.write_text(json.dumps(results, indent=1))
    if options.chart:
        draw(results, options.chart)


if __name__ == "__main__":
    main()
