"""The commands that list metrics and public files."""

from collections.abc import Sequence
from pathlib import Path

import click

from medeval_lib.basics.wording import count
from medeval_lib.cli import options as shared
from medeval_lib.cli import terminal
from medeval_lib.errors import InputError
from medeval_lib.tables.shown import aligned


@click.command()
@shared.as_json
def metrics(as_json: bool) -> None:
    """List the metrics, their variants and the protocols."""
    from medeval_lib.protocols.by_name import PROTOCOLS
    from medeval_lib.scoring.registry import describe, family_of

    protocols = [{"protocol": name, "summary": protocol.summary} for name, protocol in PROTOCOLS.items()]
    rows = [
        [
            f"{entry['metric']}:{entry['variant']}",
            "{:g}-{:g}".format(*entry["range"]),
            entry["summary"] + (f" (needs {entry['needs']})" if entry["needs"] else ""),
            ", ".join(entry["protocols"]),
        ]
        for entry in describe()
        if family_of(entry["metric"]) != "labels" or entry["protocols"]
    ]
    lines = [*aligned([["metric:variant", "range", "what it is", "used by"], *rows]), ""]
    lines += ["The label metrics have the variants (micro|macro|per-report)-(14|5), each also with -certain.", ""]
    lines += aligned([["protocol", "convention"], *(list(entry.values()) for entry in protocols)])
    terminal.show({"metrics": describe(), "protocols": protocols} if as_json else lines)


@click.group(invoke_without_command=True)
@click.pass_context
def data(context: click.Context) -> None:
    """List or download the public files that the notebooks use."""
    if context.invoked_subcommand is None:
        context.invoke(list_data, names=())


@data.command("list")
@click.argument("names", nargs=-1)
@shared.as_json
def list_data(names: Sequence[str], as_json: bool) -> None:
    """Show the catalogue, or the named files and folders, with credit and licence."""
    from medeval_lib.data import catalogue

    chosen = catalogue.select(names)
    if as_json:
        terminal.show(
            {"files": [vars(entry) | {"local": catalogue.locate(entry.name) is not None} for entry in chosen]}
        )
    else:
        terminal.show(catalogue.listing(chosen))


@data.command()
@click.argument("names", nargs=-1)
def fetch(names: Sequence[str]) -> None:
    """Download the named files and folders, check their hashes, and print their paths.

    By default, all but the toolkits' prompts and CIDEr's weights, which are downloaded when they are needed.
    """
    from medeval_lib.data import catalogue

    failures = []
    wanted = [entry.name for entry in catalogue.select(names) if names or not entry.on_demand]
    for result in catalogue.fetch_each(wanted):
        if isinstance(result, Path):
            terminal.show([str(result)])
        else:
            failures.append(result)
    if failures:
        others = f" {count(len(failures) - 1, 'other file')} could not be had either." if len(failures) > 1 else ""
        raise InputError(f"{failures[0]}{others}")
