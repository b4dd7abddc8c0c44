"""w2v download"""

import click

from w2v.cli.printing import print_table

BYTES_PER_MEGABYTE = 1_000_000


@click.command()
@click.argument("name", required=False)
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def download(name: str | None, quiet: bool) -> None:
    """Download pretrained vectors, or list those on offer.

    It keeps the vectors in a cache and prints their path. Without a NAME, it lists the names.
    """
    from w2v.workflows.pretrained import VECTOR_SETS, mappable_file, vector_set_named

    if name is not None:
        click.echo(mappable_file(vector_set_named(name), quiet))
        return
    rows = []
    for known in VECTOR_SETS.values():
        megabytes = round(known.size / BYTES_PER_MEGABYTE)
        rows.append([known.name, known.n_keys, megabytes, known.origin.credit, known.origin.license])
    print_table(["name", "keys", "MB", "credit", "licence"], rows)
