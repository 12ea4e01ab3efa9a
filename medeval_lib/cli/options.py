"""The options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from medeval_lib.basics.parameters import name_values
from medeval_lib.errors import InputError

Pairs = list[tuple[str, str]]
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def pairs(_: click.Context, option: click.Parameter, given: Sequence[str]) -> Pairs:
    return name_values(given, f"{option.opts[0]} takes {option.metavar}")


PATH = click.Path(path_type=Path, readable=False)
encoding = click.option(
    "--encoding", metavar="NAME", help="The code page of files that are not Unicode, such as gbk. Default: guessed."
)
reading = _together(
    click.option("--references", type=PATH, metavar="FILE", help="The references, if in a file of their own."),
    click.option("--prediction-field", metavar="PATH", help="The predictions' column or dotted path."),
    click.option("--reference-field", metavar="PATH", help="The references' column or dotted path."),
    click.option("--id-field", metavar="PATH", help="The ids' column; `none` pairs rows by position."),
    click.option("--cluster-field", metavar="NAME|none", help="The patients' or images' column. Default: detected."),
    click.option(
        "--attach", multiple=True, type=PATH, metavar="FILE", help="Per-item scores or labels made elsewhere."
    ),
    encoding,
)
measuring = _together(
    click.option("--protocol", default="default", metavar="NAME", help="The convention; see `medeval metrics`."),
    click.option(
        "--metric", "metrics", multiple=True, metavar="NAME[:VARIANT]", help="Repeatable. Default: those that suit."
    ),
    click.option("--resamples", default=1000, show_default=True, help="Bootstrap resamples."),
    click.option("--seed", default=0, show_default=True, help="Seed for resampling."),
)
weights = click.option(
    "--weights",
    multiple=True,
    callback=pairs,
    metavar="METRIC=PATH",
    help="Your copy of a model, or CIDEr's frequencies.",
)
notebook = _together(
    click.option("-p", "--parameter", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a notebook parameter."),
    click.option(
        "--out", type=PATH, default="results", show_default=True, metavar="DIR", help="Write DIR/<notebook>/."
    ),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, with unrounded values.")
calling = _together(
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible server. Default: OpenAI."),
    click.option("--concurrency", type=click.IntRange(1), metavar="N", help="Calls in flight. Default: 8 at a server."),
    click.option("--timeout", default=120.0, show_default=True, metavar="SECONDS", help="For each try of a call."),
    click.option("--retries", default=4, show_default=True, help="Further tries of a call."),
    click.option(
        "--max-calls", type=int, metavar="N", help="Stop at N new calls; 0 only estimates. Default: 5,000 if remote."
    ),
    click.option("--max-tokens", type=int, metavar="N", help="The longest reply. Default: what suits the task."),
    click.option("--temperature", default=0.0, show_default=True, help="Of the model's sampling."),
    click.option("--reasoning-effort", metavar="LEVEL", help="For a reasoning model at a server, such as low."),
    click.option("--log", type=PATH, metavar="FILE", help="The log of replies to replay and add to."),
    click.option("--allow-mimic-upload", is_flag=True, help="Let MIMIC data go to a host other than this machine."),
    click.option("--scheduler", metavar="ADDRESS", help="Run hf: models and learned metrics on this Dask cluster."),
)
judging = _together(
    click.option("--judge", metavar="MODEL", help="The judge: a model at the server, or hf:NAME."),
    click.option(
        "--judge-prompt", multiple=True, metavar="[METRIC=]FILE", help="Your own template in place of the judge's."
    ),
    click.option(
        "--prompts", "judge_wording", metavar="NAME", help="medevalkit for its own judge's prompt, or ours for GREEN."
    ),
    calling,
)

_CALLING = (
    "base_url",
    "concurrency",
    "timeout",
    "retries",
    "max_calls",
    "max_tokens",
    "temperature",
    "reasoning_effort",
    "log",
    "allow_mimic_upload",
)


def model_from(name: str | None, options: dict[str, Any]) -> Any:
    """Take the `calling` options out of `options`. A scheduler stays connected until the command ends."""
    settings = {key: options.pop(key) for key in _CALLING}
    scheduler = options.pop("scheduler")
    if scheduler:
        from medeval_lib.llm.batch_map import cluster

        click.get_current_context().with_resource(cluster(scheduler, allow_mimic_upload=settings["allow_mimic_upload"]))
    if name is None:
        return None
    from medeval_lib.llm.model import Model

    return Model(name, **settings)


def take_judge(options: dict[str, Any]) -> None:
    """Replace the `judging` options with the one that the Python calls take."""
    prompts, name, wording = options.pop("judge_prompt"), options.pop("judge"), options.pop("judge_wording")
    if not name and (prompts or wording or options["base_url"] or options["log"]):
        raise InputError("--base-url, --log and the prompts are for a judge. Name one with --judge MODEL.")
    if model := model_from(name, options):
        from medeval_lib.judges.judge import Judge, prompt_files

        files = prompt_files(prompts, options.get("metrics", ()))
        options["judge"] = Judge(model, files, options["encoding"], wording or "auto")
