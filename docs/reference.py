"""Writes reference/commands.md and reference/python*.md from the commands' help, the settings and the docstrings."""

import functools
import importlib
import inspect
import re
import textwrap
from pathlib import Path

import click

from w2v.cli import cli
from w2v.cli.help_sections import LongCommand, in_sections
from w2v.fasttext import FastText
from w2v.settings import CLASSIFIER, DECLARED, SWITCH

FOLDER = Path(__file__).with_suffix("")
NOTICE = "<!-- `make docs` writes this page from the source code. Make changes there. -->"
MODULES = ["w2v", "w2v.counts", "w2v.downloader", "w2v.text", "w2v.utils", "w2v.fasttext"]
# Each page's title, and the modules whose public names it explains, in order. The longest match takes a name.
PYTHON_PAGES = {
    "python-vectors.md": (
        "Loading and using vectors",
        "vectors.loading vectors.keyed vectors workflows.sentence_vectors downloader",
    ),
    "python-training.md": (
        "Training word vectors",
        "workflows.train models.word2vec models.fasttext models workflows",
    ),
    "python-corpora.md": (
        "Text, graphs and sessions",
        "text models.phrases corpus graphs records utils",
    ),
    "python-evaluation.md": ("Evaluation and plots", "evaluation workflows.change workflows.resampling plots"),
    "python-documents.md": (
        "Documents and counts",
        "workflows.document_search models.doc2vec counts",
    ),
    "python-classification.md": (
        "Classification",
        "models.classifier corpus.labelled_texts workflows.autotune workflows.labelling workflows.shard_scoring",
    ),
    "python-fasttext.md": ("The patch and fastText's interface", "patching fasttext"),
}
SIGNATURE_WIDTH = 80
SECTIONS_OF_ENTRIES = {"Attributes", "Other Parameters", "Parameters", "Raises", "Returns", "Warns", "Yields"}
SECTION_TITLE = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)


def one_line(text):
    return " ".join(text.split())


def table(header, rows):
    lines = ["| " + " | ".join(header) + " |", "|" + "---|" * len(header)]
    for row in rows:
        cells = [one_line(cell).replace("|", "\\|") for cell in row]
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines)


def code(text):
    return f"`{text}`" if text else ""


def link(text, page, heading):
    anchor = re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
    return f"[{code(text)}]({page}#{anchor})"


# Commands


def value_name(option):
    if isinstance(option.type, click.Choice):
        return "CHOICE"
    return option.metavar or option.type.name.split()[0].upper()


def option_row(option):
    flags = ", ".join(option.opts + option.secondary_opts)
    meaning = option.help or ""
    if isinstance(option.type, click.Choice):
        meaning += f" The choices are {', '.join(map(code, option.type.choices))}."
    if not option.is_flag:
        flags += f" {value_name(option)}"
        if isinstance(option.default, int | float | str) and option.default != "":
            meaning += f" [default: {option.default}]"
    return code(flags), meaning


def argument_name(argument):
    if argument.metavar:
        return argument.metavar
    if argument.nargs < 0:
        return f"{argument.name.upper()}..."
    return argument.name.upper()


def command_help(command):
    """click leaves the lines of a paragraph as they are if a backspace stands above it."""
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        if paragraph.startswith("\b"):
            lines = paragraph.partition("\n")[2]
            yield f"```text\n{lines}\n```"
        elif paragraph:
            yield one_line(paragraph)


def rows_and_links(options, heading, explained):
    """An option that an earlier command has explained is only a link to that command."""
    new_rows = []
    links = []
    for option in options:
        row = option_row(option)
        if row in explained:
            links.append(link(option.opts[-1], "", explained[row]))
        else:
            explained[row] = heading
            new_rows.append(row)
    return new_rows, links


def command_options(command, heading, explained):
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    sections = in_sections(options) if isinstance(command, LongCommand) else {"Options": options}
    all_links = []
    for title, section in sections.items():
        rows, links = rows_and_links(section, heading, explained)
        all_links += links
        if rows:
            yield table([title, "Meaning"], rows)
    if all_links:
        yield f"It also takes these options, which are explained above: {', '.join(all_links)}."


def commands(group, prefix, explained):
    for name, command in group.commands.items():
        arguments = [argument_name(each) for each in command.params if isinstance(each, click.Argument)]
        heading = " ".join([prefix, name, *arguments])
        level = "##" if group is cli else "###"
        yield f"{level} `{heading}`"
        yield from command_help(command)
        yield from command_options(command, heading, explained)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}", explained)


def commands_page():
    yield "# Commands"
    yield "`w2v COMMAND --help` prints the same text. An option is explained under the first command that has it."
    yield from commands(cli, "w2v", {})


# Settings


def settings_table(settings):
    rows = []
    for setting in settings.values():
        values = "0 or 1" if setting.values is SWITCH else str(setting.values)
        rows.append([code(setting.name), code(setting.flag), code(repr(setting.default)), values, setting.help])
    return table(["Setting", "Flag", "Default", "Values", "Meaning"], rows)


def settings_page():
    yield "# Settings"
    yield (
        "A setting is a keyword in Python and a flag on the command line. A model takes the settings that "
        "[its constructor](python-training.md) names, and its signature shows any default of its own."
    )
    yield "## The settings of word vectors"
    yield settings_table(DECLARED)
    yield "## The classifier's settings"
    yield settings_table(CLASSIFIER)


# Python


def entries(body):
    """Turn a NumPy-style list of names, each above its indented meaning, into a Markdown list."""
    items = []
    for entry in re.split(r"\n(?=\S)", body):
        head, _, meaning = entry.partition("\n")
        names, _, kind = head.partition(" : ")
        item = f"- {code(names)}"
        if kind:
            item += f" ({kind})"
        if meaning.strip():
            item += f": {one_line(meaning)}"
        items.append(item)
    return "\n".join(items)


def prose(text):
    for paragraph in text.split("\n\n"):
        if paragraph.lstrip().startswith(">>>"):
            yield f"```pycon\n{textwrap.dedent(paragraph)}\n```"
        elif paragraph:
            yield paragraph


def markdown(docstring):
    summary, *sections = SECTION_TITLE.split(docstring or "")
    yield from prose(summary.strip())
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        if title in SECTIONS_OF_ENTRIES:
            yield entries(body.strip())
        else:
            yield from prose(body.strip())


class Named:
    """Shows a function that is a parameter's default by its name, and not by its address."""

    def __init__(self, function):
        self.name = function.__name__

    def __repr__(self):
        return self.name


def signature(function):
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if inspect.isroutine(parameter.default):
            parameter = parameter.replace(default=Named(parameter.default))
        if parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty))
    return str(inspect.Signature(parameters))


def entry(heading, name, value):
    yield f"{heading} `{name}`"
    if callable(value):
        call = f"{name.rpartition('.')[2]}{signature(value)}"
        wrapped = textwrap.fill(call, SIGNATURE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        yield f"```text\n{wrapped}\n```"
    yield from markdown(inspect.getdoc(value))


def members(cls, page, explained):
    """A method or a property that an earlier class has explained is only a link."""
    inherited = []
    for name, member in inspect.getmembers(cls):
        is_property = isinstance(member, property | functools.cached_property)
        if name.startswith("_") or not (is_property or inspect.isfunction(member) or inspect.ismethod(member)):
            continue
        identity = name, inspect.getdoc(member)
        if identity in explained:
            inherited.append(explained[identity])
        else:
            heading = f"{cls.__name__}.{name}"
            explained[identity] = link(name, page, heading)
            yield from entry("###", heading, member)
    if inherited:
        yield f"`{cls.__name__}` also has {', '.join(inherited)}."


def public_values():
    values = {}
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        for name in module.__all__:
            values[f"{module_name}.{name}"] = getattr(module, name)
    values["w2v.fasttext.FastText._FastText"] = FastText._FastText  # what fastText's functions return
    return {name: value for name, value in values.items() if callable(value)}


def place_of(value):
    """Return the page that explains a class or a function, and the position of its module among that page's."""
    matches = {}
    for page, (_, modules) in PYTHON_PAGES.items():
        for position, module in enumerate(modules.split()):
            if f"{value.__module__}.".startswith(f"w2v.{module}."):
                matches[module] = page, position
    if not matches:
        raise ValueError(f"No page takes {value.__module__}. Add it to PYTHON_PAGES in docs/reference.py.")
    return matches[max(matches, key=len)]


def python_page(page, explained):
    title, _ = PYTHON_PAGES[page]
    values = public_values()
    names = [name for name, value in values.items() if place_of(value)[0] == page]
    names.sort(key=lambda name: place_of(values[name]))
    yield f"# {title} in Python"
    yield f"This page explains {', '.join(link(name, '', name) for name in names)}. Python's `help` says the same."
    for name in names:
        yield from entry("##", name, values[name])
        if inspect.isclass(values[name]):
            yield from members(values[name], page, explained)


def pages():
    """Return the text of each page by its file's name."""
    parts = {"commands.md": commands_page(), "python-settings.md": settings_page()}
    explained = {}
    for page in PYTHON_PAGES:
        parts[page] = python_page(page, explained)
    return {page: "\n\n".join([NOTICE, *paragraphs]) + "\n" for page, paragraphs in parts.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        (FOLDER / page).write_text(text, "utf-8", newline="\n")
