"""The commands that run models."""

import sys
from pathlib import Path
from typing import Any

import click

from medeval_lib.cli import options as shared
from medeval_lib.cli import terminal
from medeval_lib.cli.options import PATH, Pairs
from medeval_lib.tables.shown import aligned


def _list_benchmarks(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from medeval_lib.predicting.benchmarks.stream import describe

        rows = [
            [b["name"], f"{b['paper_size'] or ''}", "confirmed" if b["confirmed"] else "", b["where"], b["access"]]
            for b in describe()
        ]
        terminal.show(aligned([["benchmark", "items", "layout", "from", "access"], *rows]))
        context.exit()


@click.command()
@click.argument("benchmark")
@click.option("--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_benchmarks, help="List them.")
@click.option("--model", required=True, metavar="NAME", help="A model at the server, or hf:NAME in this process.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Write DIR/<model>/<DATASET>/results.json.")
@click.option("--source", type=PATH, metavar="PATH", help="The dataset's folder or manifest. Default: the hub.")
@click.option("--limit", type=int, metavar="N", help="Answer only the first N items.")
@click.option("--sample", type=int, metavar="N", help="Answer N random items. A larger sample holds a smaller one.")
@click.option("--seed", default=0, show_default=True, help="Seed for the sample.")
@click.option("--allow-large-download", is_flag=True, help="Agree to a download of 1 GB or more.")
@click.option("--name", metavar="NAME", help="The model's folder. Default: the end of its name.")
@click.option("--prompt", type=PATH, metavar="FILE", help="Your own template, with {question} and {options}.")
@click.option("--prompts", default="ours", metavar="NAME", help="medevalkit or multimedeval, for that toolkit's own.")
@click.option("--max-images", default=6, show_default=True, help="2D images of an item to show.")
@click.option("--slices", default=11, show_default=True, help="Slices of a volume to show.")
@click.option("--frames", default=16, show_default=True, help="Frames of a video to show.")
@click.option("--tool-turns", default=0, metavar="N", help="Let the model call crop_video and get_frame, in N turns.")
@shared.encoding
@shared.calling
@shared.as_json
def predict(benchmark: str, model: str, out: Path, as_json: bool, **options: Any) -> None:
    """Run a model over a benchmark. Run it again to resume.

    BENCHMARK is a name such as vqa-rad, or the path of a manifest of your own items.
    """
    from medeval_lib.predicting import predict as predicting
    from medeval_lib.predicting.benchmarks.large_downloads import NeedsConsent

    chosen = shared.model_from(model, options)
    try:
        done = predicting.predict(benchmark, chosen, out, **options)
    except NeedsConsent as question:
        if not (sys.stdin.isatty() and click.confirm(f"{question.offer} Download it?", err=True)):
            raise
        options["allow_large_download"] = True
        done = predicting.predict(benchmark, chosen, out, **options)
    terminal.report(done, as_json)


@click.command("verify-weights")
@shared.weights
@click.option("--limit", default=100, show_default=True, type=click.IntRange(20), help="Reports to score, up to 590.")
@shared.as_json
def verify_weights(weights: Pairs, limit: int, as_json: bool) -> None:
    """Compare the learned metrics with outputs recorded from the real weights.

    Weights that agree are no longer marked as a stand-in.
    """
    from medeval_lib.learned import verify

    result = verify.verify_weights(dict(weights), limit)
    terminal.report(result, as_json, failed=not result.passed)
