"""The adapter for plain torch optimisers."""

import copy
from itertools import pairwise

import pytest
import torch
from steering import applied, fixed_run, steered_run

import dacd
from dacd.torch import Tuner


def weight():
    return torch.ones((), dtype=torch.float64, requires_grad=True)


def descend(optimizer):
    """Steps down a slope of 1, and returns how far each weight moved: for SGD, its rate."""
    weights = [each for group in optimizer.param_groups for each in group["params"]]
    before = [each.item() for each in weights]
    for each in weights:
        each.grad = torch.ones_like(each)
    optimizer.step()
    return [pytest.approx(old - new.item()) for old, new in zip(before, weights, strict=True)]


def anneal(tuner, optimizer):
    """Four steps that set the rate as CleanRL does, and how far each one moved."""
    moves = []
    for step in range(4):
        tuner.report(step)
        optimizer.param_groups[0]["lr"] = (1 - step / 4) * tuner.run.config["rate"]
        moves += descend(optimizer)
    tuner.report(4)
    return moves


@pytest.mark.parametrize(
    ("override", "rates"), [(True, [0.5] * 4), (False, [0.5, 0.375, 0.25, 0.125])]
)
def test_the_history_shows_the_rate_used_whether_or_not_annealing_wins(client, override, rates):
    run, study = fixed_run(client, {"rate": 0.5})
    optimizer, tuner = torch.optim.SGD([weight()]), Tuner(run, override=override)
    tuner.attach(optimizer, lr="rate")

    assert anneal(tuner, optimizer) == rates
    assert applied(study, run, "rate") == dict(enumerate(rates, 1))


@pytest.mark.parametrize(("override", "rate"), [(True, 0.5), (False, 0.125)])
def test_the_history_shows_the_rate_used_after_a_checkpoint_is_restored(client, override, rate):
    checkpoint = torch.optim.SGD([weight()], lr=0.125).state_dict()
    run, study = fixed_run(client, {"rate": 0.5})
    optimizer, tuner = torch.optim.SGD([weight()], lr=0.5), Tuner(run, override=override)
    tuner.attach(optimizer, lr="rate")
    optimizer.load_state_dict(checkpoint)

    assert descend(optimizer) == [rate]
    tuner.report(1)
    assert applied(study, run, "rate") == {1: rate}


def test_steps_follow_a_policy(client):
    moves = []

    def train(run):
        optimizer, tuner = torch.optim.SGD([weight()]), Tuner(run)
        tuner.attach(optimizer, lr="rate")
        moves[:] = anneal(tuner, optimizer)
        run.finish(0)

    reports = steered_run(client, {"rate": {"low": 0.1, "high": 1, "dynamic": True}}, 4, train)
    assert moves == [each["sent"]["rate"] for each in reports[:-1]]
    for before, after in pairwise(reports):
        assert after["report"]["applied"] == before["sent"]


def test_groups_and_optimisers_take_parameters_of_their_own(client):
    run, study = fixed_run(client, {"head": 0.5, "critic": 0.25, "noise": 1.0})
    actor = torch.optim.SGD([{"params": [weight()]}, {"params": [weight()]}], lr=0.125)
    critic = torch.optim.SGD([{"params": [weight()]}, {"params": [weight()]}])
    tuner = Tuner(run)
    tuner.attach(actor, group=1, lr="head")
    tuner.attach(critic, lr="critic")

    assert (descend(actor), descend(critic)) == ([0.125, 0.5], [0.25, 0.25])
    tuner.report(1, applied={"noise": 2.0})
    tuner.report(2)
    said = [each["report"]["applied"] for each in study.reports(run.id)]
    assert said == [{"head": 0.5, "critic": 0.25, "noise": 2.0}, {}]


def test_adam_steps_as_if_it_was_built_with_the_values(client):
    run, _ = fixed_run(client, {"rate": 0.25, "b1": 0.5, "b2": 0.75, "decay": 0.125})
    rate = torch.tensor(1.0)
    tuned = torch.optim.AdamW([weight()], lr=rate)
    built = torch.optim.AdamW([weight()], lr=0.25, betas=(0.5, 0.75), weight_decay=0.125)
    Tuner(run).attach(tuned, lr="rate", beta1="b1", beta2="b2", weight_decay="decay")

    ends = []
    for optimizer in (tuned, built):
        [x] = optimizer.param_groups[0]["params"]
        for _ in range(5):
            x.grad = 3 * x.detach() ** 2
            optimizer.step()
        ends.append(x.item())
    assert ends[0] == pytest.approx(ends[1])
    assert tuned.param_groups[0]["lr"] is rate
    assert copy.deepcopy(tuned).param_groups[0]["betas"] == (0.5, 0.75)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to tune"),
        ({"rate": "rate"}, "rate: the optimiser has no such option; it has lr"),
        ({"beta1": "rate"}, "beta1: the optimiser has no such option"),
        ({"lr": "speed"}, "lr: the study has no parameter 'speed'; it has rate"),
        ({"lr": "rate", "group": 1}, "there is no group 1"),
    ],
)
def test_a_tie_that_would_do_nothing_is_refused(client, options, message):
    run, _ = fixed_run(client, {"rate": 0.5})
    with pytest.raises(dacd.InvalidError, match=message):
        Tuner(run).attach(torch.optim.SGD([weight()]), **options)
