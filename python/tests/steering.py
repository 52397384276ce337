"""Runs whose values the adapters' tests can foresee or check."""

from itertools import pairwise


def fixed_run(client, values, *, dynamic=(), name="fixed", **keys):
    """A study's first run, which has exactly these values, and the study."""
    space = {key: {"choices": [value]} for key, value in values.items()}
    space |= {key: {"choices": [values[key], 2 * values[key]], "dynamic": True} for key in dynamic}
    study = client.study(name, space, runs=4, **keys)
    run = study.start()
    run.config |= values
    return run, study


def script(run, values_at):
    """Makes the daemon seem to answer each report with `values_at(step)`."""
    report = run.report

    def scripted(step, **keys):
        run.config = report(step, **keys) | values_at(step)
        return run.config

    run.report = scripted


def steered_run(client, space, steps, train):
    """The reports of the first run, trained by `train`, whose values a real policy varies."""
    study = client.study("steered", space, runs=40, steps=steps)
    for run in study:
        with run:
            if run.phase == "search":
                run.finish(run.id % 3)
                continue
            train(run)
        reports = study.reports(run.id)
        if any(first["sent"] != second["sent"] for first, second in pairwise(reports)):
            return reports
    raise AssertionError("no policy changed a value")


def applied(study, run, name):
    """What the history says took effect, by the step of the report that said so."""
    reports = [exchange["report"] for exchange in study.reports(run.id)]
    return {each["step"]: each["applied"][name] for each in reports if name in each["applied"]}
