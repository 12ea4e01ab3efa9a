"""The `medeval` command. Each command imports what it needs, so that `--help` is quick."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from medeval_lib import options as shared
from medeval_lib.errors import InputError, count, name_values, unknown
from medeval_lib.options import PATH, Pairs
from medeval_lib.review.plain import aligned, printable
from medeval_lib.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="medeval %(version)s")
def app() -> None:
    """Reproduce and check the evaluation tables of medical vision-language papers.

    Exit status: 0 done, 1 something did not match, 2 bad input.
    """


@app.command()
@click.argument("paper")
@shared.notebook
def reproduce(paper: str, parameter: Sequence[tuple[str, str]], out: Path) -> None:
    """Run a paper's notebook and write its report.

    PAPER is fleming, bimedix2, vti, vimedpet or medscope; or all, which also writes DIR/index.html.
    """
    from medeval_lib import reproduce as runner
    from medeval_lib.papers.loading import paper_keys
    from medeval_lib.runs.names import name_key

    if name_key(paper) not in ("all", *paper_keys()):
        raise unknown("paper", paper, [*paper_keys(), "all"])
    if name_key(paper) != "all":
        _announce(*runner.reproduce(name_key(paper), dict(parameter), out.expanduser()))
        return
    for key, report, manifest in runner.reproduce_all(dict(parameter), out.expanduser()):
        if manifest:
            _announce(report, manifest)
        else:
            _show([f"Index of {key} papers: {report}"])


@app.command()
@shared.notebook
def review(parameter: Sequence[tuple[str, str]], out: Path) -> None:
    """Write a reviewer's report on any paper's outputs or table.

    For example: medeval review -p predictions preds.csv -p references gts.csv -p table table1.tex
    """
    from medeval_lib import reproduce as runner

    if not {"predictions", "table"} & {name.lower() for name, value in parameter if value}:
        runner.typed(dict(parameter), runner.defaults(runner.notebook_path("review")))  # a misspelling is likelier
        raise InputError("A review needs outputs, a table or both: make review PREDICTIONS=FILE TABLE=FILE")
    _announce(*runner.reproduce("review", dict(parameter), out.expanduser()))


def _announce(report: Path, manifest: dict[str, Any]) -> None:
    _warn(manifest["notices"])
    if manifest["data"] == "sample":
        _say(["*" * 72, "  INVENTED SAMPLE DATA: no public output was scored in this report.", "*" * 72])
    if manifest["verdicts"]:
        _show(["Printed cells: " + ", ".join(f"{n} {verdict}" for verdict, n in manifest["verdicts"].items())])
    _show([f"Report: {report}"])


@app.command()
@click.argument("file", type=PATH)
@shared.reading
@shared.measuring
@shared.weights
@shared.judging
@click.option("--by", multiple=True, metavar="FIELD", help="Also score each value of this column. Repeatable.")
@click.option("--items", type=PATH, metavar="OUT.csv", help="Write each item's extracted answer and scores.")
@click.option("--verify", is_flag=True, help="Run the original tools too, and compare.")
@shared.as_json
def score(file: Path, items: Path | None, weights: Pairs, as_json: bool, **options: Any) -> None:
    """Score a file of predictions, with 95% intervals.

    FILE is JSON, JSON Lines, CSV, TSV, xlsx, Parquet, or text with one item per line.
    """
    from medeval_lib.review import scoring

    _spare_inputs("--items", items, [file, options["references"], *options["attach"]])
    (run,) = _read([file], options)
    scores = scoring.score(run, weights=dict(weights), **options)
    if items:
        frame = scores.items()
        _write_csv([list(frame.columns), *frame.itertuples(index=False)], items)
    _report(scores, as_json, failed=any(check.agrees is False for check in scores.verification))


@app.command()
@click.argument("file", type=PATH)
@shared.reading
@click.option("--protocol", default="default", metavar="NAME", help="The convention that the paper states.")
@click.option("--claim", multiple=True, callback=shared.pairs, metavar="METRIC=VALUE", help="As printed. Repeatable.")
@click.argument("more", nargs=-1, metavar="")
@shared.weights
@shared.judging
@shared.as_json
def check(file: Path, claim: Pairs, more: Sequence[str], weights: Pairs, as_json: bool, **options: Any) -> None:
    """Check claimed numbers against outputs, and find their convention.

    For example: medeval check reports.csv --references annotation.json --claim BLEU-4=0.175 --claim ROUGE-L=37.6
    """
    from medeval_lib.review import checking

    claims = [*claim, *name_values(more, "--claim takes METRIC=VALUE")]
    (run,) = _read([file], options)
    checks = checking.check(run, claims, weights=dict(weights), **options)
    _report(checks, as_json, failed=not checks.all_match)


@app.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="FILE FILE...")
@shared.reading
@shared.measuring
@click.option("--trials", default=10_000, show_default=True, help="Trials of the randomisation test.")
@shared.weights
@shared.judging
@shared.as_json
def compare(files: Sequence[Path], weights: Pairs, as_json: bool, **options: Any) -> None:
    """Test whether systems differ on the same items."""
    from medeval_lib.review import comparing

    runs = _read(files, options)
    _report(comparing.compare(*runs, names=list(map(str, files)), weights=dict(weights), **options), as_json)


@app.command()
@click.argument("file", type=PATH)
@shared.reading
@click.option("--train", metavar="FILE|iu-xray|vqa-rad", help="The training split. Default: detected, if possible.")
@shared.measuring
@shared.weights
@shared.judging
@shared.as_json
def baselines(file: Path, weights: Pairs, as_json: bool, **options: Any) -> None:
    """Score outputs beside baselines that see no image."""
    from medeval_lib.review import blind

    (run,) = _read([file], options)
    _report(blind.baselines(run, weights=dict(weights), **options), as_json)


@app.command()
@click.argument("table", metavar="PAPER|TABLE")
@click.option(
    "--n", "sizes", multiple=True, callback=shared.pairs, metavar="COLUMN=SIZE", help="Test items. Repeatable."
)
@shared.as_json
def audit(table: str, sizes: Pairs, as_json: bool) -> None:
    """Look for inconsistencies in printed numbers.

    Name a bundled paper, or a table as CSV, xlsx, Markdown, HTML or LaTeX.
    """
    from medeval_lib.review.auditing import audit as auditing

    result = auditing.audit(table, dict(sizes))
    _report(result, as_json, failed=bool(result.findings))


@app.command()
@click.argument("file", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="Write the CSV here, and not to standard output.")
@click.option("--field", metavar="PATH", help="The reports' column. Default: detected, predictions first.")
@click.option("--ids", is_flag=True, help="Add the input's ids as a last column.")
@click.option("--explain", is_flag=True, help="Print the sentence and rule behind each label.")
@shared.as_json
def label(file: Path, out: Path | None, field: str | None, ids: bool, explain: bool, as_json: bool) -> None:
    """Give chest X-ray reports 14 CheXpert-style labels.

    FILE is a one-column CSV with no header, or any file that `score` reads. In the CSV that is written, 1.0 is
    positive, 0.0 negative, -1.0 uncertain, and a blank not mentioned.
    """
    from medeval_lib.review import labelled

    _spare_inputs("--out", out, [file])
    result = labelled.label(file, field=field)
    _say(result.choices)
    _warn(result.warnings)
    if out or not (explain or as_json):
        _write_csv(result.rows(ids=ids), out)
        if result.ids and not ids:
            _warn(["The official layout has no ids, so two label files are paired by position. --ids keeps them."])
    if explain or as_json:
        _show(result.to_dict() if as_json else result.lines())


def _list_benchmarks(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from medeval_lib.models.benchmarks.loading import describe

        rows = [
            [b["name"], f"{b['paper_size'] or ''}", "confirmed" if b["confirmed"] else "", b["where"], b["access"]]
            for b in describe()
        ]
        _show(aligned([["benchmark", "items", "layout", "from", "access"], *rows]))
        context.exit()


@app.command()
@click.argument("benchmark")
@click.option("--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_benchmarks, help="List them.")
@click.option("--model", required=True, metavar="NAME", help="A model at the server, or hf:NAME in this process.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Write DIR/<model>/<DATASET>/results.json.")
@click.option("--source", type=PATH, metavar="PATH", help="The dataset's folder or manifest. Default: the hub.")
@click.option("--limit", type=int, metavar="N", help="Answer only the first N items.")
@click.option("--name", metavar="NAME", help="The model's folder. Default: the end of its name.")
@click.option("--prompt", type=PATH, metavar="FILE", help="Your own template, with {question} and {options}.")
@click.option("--max-images", default=6, show_default=True, help="2D images of an item to show.")
@click.option("--slices", default=11, show_default=True, help="Slices of a volume to show.")
@click.option("--frames", default=16, show_default=True, help="Frames of a video to show.")
@click.option("--tool-turns", default=0, metavar="N", help="Let the model call crop_video and get_frame, in N turns.")
@shared.calling
@shared.as_json
def predict(benchmark: str, model: str, out: Path, as_json: bool, **options: Any) -> None:
    """Run a model over a benchmark. Run it again to resume.

    BENCHMARK is a name such as vqa-rad, or the path of a manifest of your own items.
    """
    from medeval_lib.models import predicting

    chosen = shared.model_from(model, options)
    _report(predicting.predict(benchmark, chosen, out, **options), as_json)


@app.command("verify-weights")
@shared.weights
@click.option("--limit", default=100, show_default=True, type=click.IntRange(20), help="Reports to score, up to 590.")
@shared.as_json
def verify_weights(weights: Pairs, limit: int, as_json: bool) -> None:
    """Compare the learned metrics with outputs recorded from the real weights.

    Weights that agree are no longer marked as a stand-in.
    """
    from medeval_lib.review import recorded

    result = recorded.verify_weights(dict(weights), limit)
    _report(result, as_json, failed=not result.passed)


def _spare_inputs(option: str, target: Path | None, inputs: Iterable[Path | None]) -> None:
    if target and target.exists() and any(path and path.exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{option} would overwrite the input {target}. Name another file.")


def _write_csv(rows: Sequence[Iterable[object]], target: Path | None) -> None:
    """The first row is the header. With no target, the rows go to standard output."""
    from medeval_lib.display.escaping import for_csv

    if target is None:
        _show([for_csv(rows).replace("\r\n", "\n").removesuffix("\n")])
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(for_csv(rows).encode())
    _say([f"wrote {count(len(rows) - 1, 'item')} to {target}"])


def _report(result: Any, as_json: bool, *, failed: bool = False) -> None:
    _warn(result.warnings)
    _show(result.to_dict() if as_json else result.lines())
    sys.exit(1 if failed else 0)


def _read(files: Sequence[Path], options: dict[str, Any]) -> list[Any]:
    """Read each file, taking the reading options out of `options`, and say what was chosen."""
    from medeval_lib.runs.reading import read

    shared.take_judge(options)
    reading = {name: options.pop(name) for name in ("references", "prediction_field", "reference_field", "id_field")}
    runs = [read(file, **reading) for file in files]
    if attached := options.pop("attach"):
        from medeval_lib.review.attaching import attach

        each, rest = divmod(len(attached), len(runs))
        if rest:
            raise InputError(f"Give --attach once for each of the {len(runs)} files, in their order.")
        runs = [attach(run, *attached[index * each : (index + 1) * each]) for index, run in enumerate(runs)]
    _say(dict.fromkeys(choice for run in runs for choice in run.reading.choices))
    return runs


@app.command()
@shared.as_json
def metrics(as_json: bool) -> None:
    """List the metrics, their variants and the protocols."""
    from medeval_lib.metrics.protocols import PROTOCOLS
    from medeval_lib.metrics.registry import describe, family_of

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
    _show({"metrics": describe(), "protocols": protocols} if as_json else lines)


@app.group(invoke_without_command=True)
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
    from medeval_lib.runs import catalogue

    chosen = catalogue.select(names)
    if as_json:
        _show({"files": [vars(entry) | {"local": catalogue.locate(entry.name) is not None} for entry in chosen]})
    else:
        _show(catalogue.listing(chosen))


@data.command()
@click.argument("names", nargs=-1)
def fetch(names: Sequence[str]) -> None:
    """Download the named files and folders (default: all), check their hashes, and print their paths."""
    from medeval_lib.runs import catalogue

    failures = []
    for result in catalogue.fetch_each(entry.name for entry in catalogue.select(names)):
        if isinstance(result, Path):
            _show([str(result)])
        else:
            failures.append(result)
    if failures:
        others = f" {count(len(failures) - 1, 'other file')} could not be had either." if failures[1:] else ""
        raise InputError(f"{failures[0]}{others}")


def _show(result: dict[str, Any] | list[str]) -> None:
    print(json.dumps(result, indent=2) if isinstance(result, dict) else printable("\n".join(result)), flush=True)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def _warn(warnings: Iterable[str]) -> None:
    _say(f"warning: {warning}" for warning in warnings)


def main(arguments: Sequence[str] | None = None) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks a character still gets the result
    try:
        app(arguments, prog_name="medeval")
    except InputError as error:
        _say([f"error: {error}"])
        sys.exit(2)
    except OSError as error:
        _say([f"error: {error.filename or 'Cannot write'}: {error.strerror}. Check the path and the free space."])
        sys.exit(2)
