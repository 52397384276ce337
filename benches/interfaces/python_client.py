"""Every call of the Python client."""

import itertools
from functools import partial

from lab import Bench
from problem import METRICS, SPACE, STEPS, quality
from timing import FEW, Timer, Work, timed

import dacd

# Of calls that add a run to the history.
MOST_RUNS = 9


def reporter(run: dacd.Run) -> Work:
    steps = itertools.count()
    return lambda: run.report(next(steps), score=0.3, metrics=METRICS)


def client_calls(bench: Bench, timer: Timer) -> None:
    client, names = bench.client, map(str, itertools.count())
    timer.time("`dacd.connect`, and `close`", lambda: dacd.connect(client.endpoint).close())
    timer.time("`client.study`, joining", lambda: client.study("searching"), peer="`load_study`")
    timer.time("`client.studies`", client.studies, peer="`get_all_study_summaries`")
    timer.time("`client.status`", client.status)
    timer.time("`client.dashboard`", client.dashboard)
    timer.time("`client.compare`", lambda: client.compare("finished", "searching"))
    create = partial(client.study, space=SPACE, runs=100)
    what = "`client.study`, creating"
    timer.time(what, lambda: create(next(names)), most=FEW, peer="`create_study`")


def reading(bench: Bench, timer: Timer) -> None:
    study, folder = bench.searching, bench.folder
    fresh = partial(timer.time, before=bench.add_run)
    fresh("`study.best`, during the search", study.best, peer="`best_trial`")
    fresh("`study.summary`, during the search", study.summary)
    timer.time("`study.best`, finished", bench.finished.best, peer="`best_trial`")
    timer.time("`study.runs`, first", study.runs, most=1, peer="`trials`, first")
    timer.time("`study.runs`, again", study.runs, peer="`trials`, again")
    timer.time("`study.reports`", lambda: study.reports(0))
    fresh("`study.explain`", study.explain, peer="`get_param_importances`")
    fresh("`study.examine`", study.examine)
    fresh("`study.refine`", study.refine)
    timer.time("`study.export`, CSV", lambda: study.export(folder / "runs.csv"), peer="`to_csv`")
    timer.time("`study.write_report`", lambda: bench.finished.write_report(folder / "report.html"))


def training(bench: Bench, timer: Timer) -> None:
    def bare_run() -> None:
        with bench.start() as run:
            run.finish(quality(run.config))

    def endings() -> dict[str, float]:
        run = bench.start()
        timings = {"`run.interrupt`": timed(run.interrupt)}
        began: list[dacd.Run] = []
        timings["`study.resume`"] = timed(lambda: began.append(bench.searching.resume(run.id)))
        return timings | {"`run.fail`": timed(lambda: began[0].fail("it diverged"))}

    timer.time("`study.start`, and `run.finish`", bare_run, most=MOST_RUNS, peer="A trial")
    with bench.start() as run:
        timer.time("`run.report`", reporter(run), peer="`report`")
        run.finish(0.3)
    timer.sample(endings, most=FEW)


def policies(bench: Bench, timer: Timer) -> None:
    study, file = bench.finished, bench.folder / "policy.json"
    timer.time("`study.deploy`, and `run.finish`", lambda: study.deploy().finish(0), most=MOST_RUNS)
    with study.deploy() as run:
        timer.time("`run.report`, under a policy", reporter(run))
        run.finish(0.3)
    for call in study.deployments, study.schedule, study.versions, study.policy:
        timer.time(f"`study.{call.__name__}`", call)
    policy = study.policy()
    timer.time("`policy.save`", lambda: policy.save(file))
    timer.time("`Policy.load`", lambda: dacd.Policy.load(file))
    timer.time("`policy.start`", policy.start)
    timer.time("`run.report`, with no daemon", reporter(policy.start(steps=100 * STEPS)))


def changes(bench: Bench, timer: Timer) -> None:
    study, runs = bench.searching, [bench.start()]
    timer.in_turn({"`study.pause`": study.pause, "`study.unpause`": study.unpause})
    timer.time("`study.extend`", lambda: study.extend(1), most=FEW)
    timer.in_turn({"`study.pin`": lambda: study.pin({"rate": 3e-4}), "`study.unpin`": study.unpin})
    timer.time(
        "`study.stop`", lambda: study.stop(runs[-1].id), before=lambda: runs.append(bench.start())
    )
    for run in runs:
        run.finish(0.3)
    enqueue = partial(study.enqueue, {"rate": 3e-4})
    timer.time("`study.enqueue`", enqueue, most=FEW, peer="`enqueue_trial`")
    # A copy has bounds that are yet to be refined.
    copy = partial(bench.client.study, "copy")
    load = partial(bench.client.import_history, bench.inputs / "runs.jsonl", "copy")
    life: dict[str, Work] = {
        "`client.import_history`, with reports": load,
        "`study.refine`, applying": lambda: copy().refine(apply=True),
        "`study.undo_refinement`": lambda: copy().undo_refinement(),
        "`study.delete`": lambda: copy().delete(),
    }
    timer.in_turn(life)


def measure(bench: Bench, timer: Timer) -> None:
    for group in client_calls, training, reading, policies, changes:
        group(bench, timer)
    bench.client.close()
    bench.service.close()
    timer.time("`dacd.local`, and `close`", lambda: dacd.local(bench.folder / "data").close())
