"""The same four records in every format."""

import gzip
import io

import pandas as pd
import pyarrow as pa

TEXTS = ["pear plum", "saw nail", "plum pear", "nail saw"]
LABELS = ["fruit", "tool", "fruit", "tool"]
ROWS = list(zip(TEXTS, LABELS, strict=True))
FRAME = pd.DataFrame({"id": range(4), "label": LABELS, "text": TEXTS})
VECTORS = {"pear": [1, 0], "plum": [1, 0.5], "saw": [0, 1], "nail": [-0.25, 1], "word": [-1, -1]}


def arrow_bytes(new_writer):
    sink = io.BytesIO()
    table = pa.Table.from_pandas(FRAME)
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=3)
    return sink.getvalue()


JSON_LINES = FRAME.to_json(orient="records", lines=True)
BARE = FRAME.to_csv(index=False, header=False)
FILES = {
    "a.csv": (FRAME.to_csv(), ""),
    "a.tsv": (FRAME.to_csv(sep="\t", index=False), ""),
    "titled.csv": ("Reviews of May\r\nLabel;Text\r\n" + "".join(f"{b};{a}\r\n" for a, b in ROWS), ""),
    "bare.csv": (BARE, "--text-column 3 --label-column 2"),
    "bars.txt": (BARE.replace(",", "|"), "--text-column 3 --label-column 2 --no-header"),
    "a.jsonl": (JSON_LINES, ""),
    "a.jsonl.gz": (gzip.compress(JSON_LINES.encode()), ""),
    "part-0": (JSON_LINES, ""),
    "body.jsonl": (JSON_LINES.replace('"text"', '"body"'), "--text-column body"),
    "a.json": (FRAME.to_json(orient="records", indent=2), ""),
    "a.parquet": (FRAME.to_parquet(), ""),
    "a.arrow": (arrow_bytes(pa.ipc.new_file), ""),
    "stream.arrow": (arrow_bytes(pa.ipc.new_stream), ""),
}
