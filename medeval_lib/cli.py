"""The `medeval` command. Each command imports what it needs, so that `--help` is quick."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medeval_lib.errors import InputError, count
from medeval_lib.review.plain import aligned, printable
from medeval_lib.version import __version__

if TYPE_CHECKING:
    from medeval_lib.review.scores import Scores

app = typer.Typer(
    help="Reproduce and check the evaluation tables of medical vision-language papers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
data = typer.Typer(help="List or download the public files that the notebooks use.", rich_markup_mode=None)
app.add_typer(data, name="data")

References = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The references, if in a file of their own.")
]
Protocol = Annotated[str, typer.Option(metavar="NAME", help="The convention; see `medeval metrics`.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metric", metavar="NAME[:VARIANT]", help="May be repeated. Default: those that suit the data."
    ),
]
PredictionField = Annotated[
    str | None, typer.Option(metavar="PATH", help="The predictions' column or dotted path.")
]
ReferenceField = Annotated[
    str | None, typer.Option(metavar="PATH", help="The references' column or dotted path.")
]
IdField = Annotated[
    str | None, typer.Option(metavar="PATH", help="The ids' column; `none` pairs rows by position.")
]
Weights = Annotated[
    list[str] | None,
    typer.Option(metavar="METRIC=PATH", help="cider=FILE gives plain CIDEr its document frequencies."),
]
Resamples = Annotated[int, typer.Option(metavar="N", help="Bootstrap resamples.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Seed for resampling.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, with unrounded values.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"medeval {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[-p NAME VALUE]... [--out DIR]",
)
def reproduce(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Results go to DIR/<paper>/.")] = Path("results"),
) -> None:
    """Run a paper's notebook and write its report.

    Name a paper (fleming) or `all`. Each -p NAME VALUE sets a notebook parameter.
    """
    from medeval_lib.errors import unknown
    from medeval_lib.papers.loading import paper_keys

    # Parsed here, since typer has no repeatable option that takes two values.
    arguments, papers, parameters = list(context.args), [], {}
    while arguments:
        if (word := arguments.pop(0)) in ("-p", "--parameter") and len(arguments) >= 2:
            name = arguments.pop(0)
            parameters[name] = arguments.pop(0)
        else:
            papers.append(word)
    if len(papers) != 1:
        raise InputError("Usage: medeval reproduce PAPER [-p NAME VALUE]... [--out DIR]")
    if papers[0].lower() not in ("all", *paper_keys()):
        raise unknown("paper", papers[0], [*paper_keys(), "all"])
    for key in paper_keys() if papers[0].lower() == "all" else [papers[0].lower()]:
        _run_notebook(key, parameters, out)


def _run_notebook(name: str, parameters: dict[str, str], out: Path) -> None:
    from medeval_lib import reproduce as runner

    report, manifest = runner.reproduce(name, parameters, out.expanduser())
    _warn(manifest["notices"])
    if manifest["data"] == "sample":
        _say([f"{'*' * 72}\n  INVENTED SAMPLE DATA: no public output was scored in this report.\n{'*' * 72}"])
    if manifest["verdicts"]:
        print(
            "Printed cells: "
            + ", ".join(f"{number} {verdict}" for verdict, number in manifest["verdicts"].items())
        )
    print(printable(f"Report: {report}"))


@app.command()
def score(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Predictions: JSON, JSON Lines, CSV, TSV, xlsx, Parquet or text."
        ),
    ],
    references: References = None,
    protocol: Protocol = "default",
    metrics: Metrics = None,
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Also score each value of this column.")
    ] = None,
    items: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each item's extracted answer and scores.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run the original tools too, and compare.")
    ] = False,
    prediction_field: PredictionField = None,
    reference_field: ReferenceField = None,
    id_field: IdField = None,
    weights: Weights = None,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score a file of predictions, with 95% intervals."""
    from medeval_lib.review import scoring
    from medeval_lib.runs.reading import read

    if (
        items
        and items.exists()
        and any(path and path.exists() and items.samefile(path) for path in (file, references))
    ):
        raise InputError(f"--items would overwrite the input {items}. Name another file.")
    run = read(
        file,
        references,
        prediction_field=prediction_field,
        reference_field=reference_field,
        id_field=id_field,
    )
    _say(run.reading.choices)
    scores = scoring.score(
        run,
        metrics,
        protocol,
        by=by,
        weights=_pairs("--weights", weights),
        resamples=resamples,
        seed=seed,
        verify=verify,
    )
    _warn(scores.warnings)
    if items:
        _write_items(scores, items)
    _show(scores.to_dict() if as_json else _score_lines(scores))
    if any(check.agrees is False for check in scores.verification):
        raise typer.Exit(1)


def _write_items(scores: "Scores", path: Path) -> None:
    from medeval_lib.display.escaping import for_csv

    frame = scores.items()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(for_csv([list(frame.columns), *frame.itertuples(index=False)]).encode())
    _say([f"wrote {count(len(frame), 'item')} to {path}"])


def _score_lines(scores: "Scores") -> list[str]:
    lines = [scores.heading(), "", *aligned(scores.table()), *scores.notes()]
    if scores.scores:
        lines += ["", "Signatures:", *(f"  {score.signature}" for score in scores)]
    if scores.verification:
        lines += ["", *aligned(scores.verification_table())]
    return lines


@app.command("metrics")
def list_metrics(as_json: Json = False) -> None:
    """List the metrics, their variants and the protocols."""
    from medeval_lib.metrics.protocols import PROTOCOLS
    from medeval_lib.metrics.registry import describe

    protocols = [{"protocol": name, "summary": protocol.summary} for name, protocol in PROTOCOLS.items()]
    rows = [
        [
            f"{entry['metric']}:{entry['variant']}",
            "{:g}-{:g}".format(*entry["range"]),
            entry["summary"] + (f" (needs {entry['needs']})" if entry["needs"] else ""),
            ", ".join(entry["protocols"]),
        ]
        for entry in describe()
    ]
    lines = [*aligned([["metric:variant", "range", "what it is", "used by"], *rows]), ""]
    lines += aligned([["protocol", "convention"], *(list(entry.values()) for entry in protocols)])
    _show({"metrics": describe(), "protocols": protocols} if as_json else lines)


Names = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME]...", help="Files or folders of the catalogue.")
]


@data.callback(invoke_without_command=True)
def _data(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_data()


@data.command("list")
def list_data(names: Names = None, as_json: Json = False) -> None:
    """Show the catalogue, with credit and licence."""
    from medeval_lib.runs import catalogue

    chosen = catalogue.select(names or ())
    if as_json:
        _show(
            {"files": [vars(entry) | {"local": catalogue.locate(entry.name) is not None} for entry in chosen]}
        )
    else:
        _show(catalogue.listing(chosen))


@data.command()
def fetch(names: Names = None) -> None:
    """Download files (default: all), check their hashes, and print their paths."""
    from medeval_lib.runs import catalogue

    failures = []
    offline = False
    for entry in catalogue.select(names or ()):
        try:
            if offline and not catalogue.locate(entry.name):
                failures.append(entry.name)
            else:
                print(catalogue.fetch(entry.name))
        except catalogue.Unavailable as error:
            offline |= isinstance(error, catalogue.Offline)
            failures.append(str(error))
    if failures:
        others = f" {count(len(failures) - 1, 'other file')} could not be had either." if failures[1:] else ""
        raise InputError(failures[0] + others)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=")[::2] for text in given or ()]
    if not all(name and value for name, value in pairs):
        raise InputError(f"{option} takes NAME=VALUE, with no spaces around the equals sign.")
    return dict(pairs)


def _show(result: dict[str, object] | list[str]) -> None:
    print(json.dumps(result, indent=2) if isinstance(result, dict) else printable("\n".join(result)))


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def _warn(warnings: Iterable[str]) -> None:
    _say(f"warning: {warning}" for warning in warnings)


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks a character still gets the result
    try:
        app(prog_name="medeval")
    except InputError as error:
        _say([f"error: {error}"])
        sys.exit(2)
    except OSError as error:
        _say(
            [
                f"error: {error.filename or 'Cannot write'}: {error.strerror}. Check the path and the free space."
            ]
        )
        sys.exit(2)
