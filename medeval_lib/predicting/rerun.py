"""Carry out a plan, one benchmark after another. A failure loses only its own."""

import logging
from dataclasses import replace

from medeval_lib.basics.wording import count
from medeval_lib.errors import InputError
from medeval_lib.llm.session import Session
from medeval_lib.papers.outputs import Output, Outputs
from medeval_lib.papers.own_outputs import outputs_in
from medeval_lib.predicting.plan import Plan, for_the_model
from medeval_lib.predicting.predict import carry_out
from medeval_lib.runs.folders import ResultFile

_log = logging.getLogger(__name__)


def rerun(plan: Plan) -> Outputs | None:
    """The model's outputs, named as its row; or None if the plan has no model. Logged replies are not asked again."""
    if plan.model is None:
        return None
    if plan.model.max_calls == 0 and any(step.calls for step in plan.steps):
        raise InputError("max_calls is 0, so that is all: nothing was downloaded, and no call was made.")
    steps = [(step, step.prepare) for step in plan.steps if step.prepare]
    failures = [f"{step.benchmark.folder} was skipped: {step.remark}" for step in plan.steps if step.is_faulty]
    found: list[Output] = []
    notices: list[str] = []
    sessions: list[Session] = []
    cap = plan.model.max_calls
    for number, (step, prepare) in enumerate(steps, 1):
        name = step.benchmark.folder
        _log.warning("%s (%d of %d)", name, number, len(steps))
        try:
            job = prepare()
            calls_left = None if cap is None else cap - sum(session.calls for session in sessions)
            done = carry_out(replace(job, model=replace(job.model, max_calls=calls_left)), sessions)
            outputs = outputs_in(plan.paper, ResultFile(job.folder.name, name, done.path))
        except (InputError, OSError) as error:
            failures.append(f"{name} failed: {for_the_model(error)}")
            _log.warning("%s", failures[-1])
        else:
            _log.warning("%s: %s, %s.", name, count(done.n, "item"), count(done.calls, "new call"))
            found += outputs.found
            notices += [f"{name}: {for_the_model(text)}" for text in (*done.warnings, *outputs.notices)]
    skipped = [step for step in plan.steps if not step.prepare and not step.is_faulty]
    if not found and (failures or (plan.is_by_name and skipped)):
        reasons = failures or [f"{step.benchmark.folder}: {step.remark}" for step in skipped]
        raise InputError("\n".join([f"{plan.model.name} could be run on no benchmark.", *reasons]))
    if skipped:
        notices.append(f"Not run: {', '.join(step.benchmark.folder for step in skipped)}. The plan says why.")
    elif not plan.steps:
        notices.append(f"Nothing was run: none of the benchmarks is one of {plan.paper.name}'s that the kit can ask.")
    return Outputs(tuple(found), (*failures, *notices))
