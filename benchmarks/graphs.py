"""Time node2vec beside fastnode2vec, pecanpy and GRAPE, or measure its memory on a large random graph.

`race` uses one thread, 10 walks of 80 nodes, p = q = 0.25 and 128 dimensions. Each job is a whole process, from the
edge list to saved vectors. w2v runs in every round; the peers take a minute or so each, and run once.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from processes import HERE, MAXRSS_PER_MEGABYTE, train_command
from timing import add_rounds_option, describe_ratios, print_header, table_row

PEERS = ("fastnode2vec", "pecanpy", "GRAPE")
PEER_PROGRAM = str(HERE / "graph_peers.py")
BIAS = 0.25
BATCH_EDGES = 1 << 18


def run(command: list[str]) -> tuple[float, float, float]:
    """Return a command's seconds, its CPU seconds and its peak megabytes."""
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        sys.exit(f"This command failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MAXRSS_PER_MEGABYTE


def race_walks(edges: Path, arguments: argparse.Namespace) -> None:
    """Print the speed of the walks alone."""
    import w2v

    walks = w2v.Walks(edges, p=BIAS, q=BIAS)
    ours = []
    theirs = []
    for _ in range(arguments.rounds):
        started = time.process_time()
        corpus = walks.encode(threads=1)
        ours.append(corpus.n_tokens / (time.process_time() - started))
        theirs.append(float(subprocess.check_output([arguments.python, PEER_PROGRAM, "walks", str(edges)])))
    ratios = describe_ratios([mine / other for mine, other in zip(ours, theirs, strict=True)])
    speeds = f"w2v {median(ours) / 1e6:.1f}, fastnode2vec {median(theirs) / 1e6:.1f}"
    print(f"Million steps in a CPU second: {speeds}; {ratios}\n")


def race_jobs(edges: Path, arguments: argparse.Namespace) -> None:
    """Print the time and the scores of each whole job."""
    import numpy as np

    import w2v

    def print_row(name: str, runs: list[tuple[float, float, float]], vectors: w2v.KeyedVectors) -> None:
        seconds = sorted(each[0] for each in runs)
        spread = f" ({seconds[0]:.1f}-{seconds[-1]:.1f})" if len(runs) > 1 else ""
        scores = [f"{100 * score.value:.1f}" for score in w2v.evaluate_nodes(vectors, groups=arguments.groups)]
        cpu_seconds = median(each[1] for each in runs)
        print(table_row([name, f"{median(seconds):.1f}{spread}", f"{cpu_seconds:.1f}", *scores]), flush=True)

    print_header(["Program", "Seconds", "CPU seconds", "Macro-F1", "Micro-F1"])
    out = edges.with_name("vectors.w2v")
    flags = ["--model", "node2vec", "--p", str(BIAS), "--q", str(BIAS), "--threads", "1"]
    plain = ["--window", "10", "--lr", "0.025", "--no-polish"]
    for name, more in (("w2v", []), ("w2v, with the peers' settings", plain)):
        runs = [run(train_command(edges, out, *flags, *more)) for _ in range(arguments.rounds)]
        print_row(name, runs, w2v.load(out).wv)
    for peer in arguments.peers:
        out = edges.with_name("vectors.npz")
        measured = run([arguments.python, PEER_PROGRAM, peer, str(edges), str(out)])
        with np.load(out) as saved:
            print_row(peer, [measured], w2v.KeyedVectors.from_arrays(saved["names"].tolist(), saved["vectors"]))


def race(arguments: argparse.Namespace, folder: Path) -> None:
    """Race on a plain copy of the edge list."""
    from w2v.files import reading

    edges = folder / "graph.tsv"
    with reading(arguments.edges) as stream:
        edges.write_bytes(stream.read())
    race_walks(edges, arguments)
    race_jobs(edges, arguments)


def write_random_edges(path: Path, n_nodes: int, n_edges: int) -> None:
    """Write edges whose sources are uniform, and whose targets favour some hubs. Names are padded with zeros."""
    import numpy as np

    random = np.random.default_rng(0)
    names = np.char.zfill(np.arange(n_nodes).astype(f"S{len(str(n_nodes))}"), len(str(n_nodes)))
    line = np.dtype([("source", names.dtype), ("tab", "S1"), ("target", names.dtype), ("end", "S1")])
    with open(path, "wb") as file:
        for start in range(0, n_edges, BATCH_EDGES):
            lines = np.empty(min(BATCH_EDGES, n_edges - start), line)
            lines["source"] = names[random.integers(n_nodes, size=len(lines))]
            lines["tab"] = b"\t"
            lines["target"] = names[(n_nodes * random.random(len(lines)) ** 2).astype(int)]
            lines["end"] = b"\n"
            file.write(lines.tobytes())


def memory(arguments: argparse.Namespace, folder: Path) -> None:
    """Print the peak memory of a whole job, and what that is for each edge once the two weight matrices are off."""
    edges = folder / "graph.edges"
    write_random_edges(edges, arguments.nodes, arguments.edges)
    flags = ["--model", "node2vec", "--p", str(BIAS), "--q", str(BIAS), "--dim", str(arguments.dim)]
    flags += ["--walks", "1", "--walk-length", str(arguments.walk_length)]
    seconds, cpu_seconds, megabytes = run(train_command(edges, folder / "vectors.w2v", *flags))
    weights = 2 * 4 * arguments.nodes * arguments.dim / 1e6
    per_edge = (megabytes - weights) * 1e6 / arguments.edges
    print(f"{arguments.edges:,} edges among {arguments.nodes:,} nodes, with {' '.join(flags)}:")
    print(f"{seconds:.0f} s ({cpu_seconds:.0f} s of CPU), {megabytes:,.0f} MB, of which {weights:,.0f} are weights")
    print(f"That leaves {per_edge:.1f} bytes an edge.")


def main() -> None:
    """Run one of the two measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    racing = commands.add_parser("race")
    racing.set_defaults(measure=race)
    racing.add_argument("edges", type=Path, help="two nodes and a tab on each line, perhaps compressed")
    racing.add_argument("groups", type=Path, help="a line for each label, which lists its nodes")
    racing.add_argument("python", help="a Python that has fastnode2vec, pecanpy and ensmallen")
    racing.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="whose whole jobs to run")
    add_rounds_option(racing)
    measuring = commands.add_parser("memory")
    measuring.set_defaults(measure=memory)
    measuring.add_argument("--edges", type=int, default=100_000_000)
    measuring.add_argument("--nodes", type=int, default=2_000_000)
    measuring.add_argument("--dim", type=int, default=128)
    measuring.add_argument("--walk-length", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments.measure(arguments, Path(folder))


if __name__ == "__main__":
    main()
