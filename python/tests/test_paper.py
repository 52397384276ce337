"""The study files in examples/paper, shortened, and the script that judges the paper's claims."""

import json
import random
import re
from pathlib import Path

import pytest

PAPER = Path(__file__).parents[2] / "examples" / "paper"


@pytest.mark.parametrize("name", ["table-1", "table-2", "table-3", "scaled-mazes", "scaled-motor"])
def test_the_trainer_runs_a_configuration_of_each_study(name, tmp_path, spawn):
    def dacd(*arguments):
        process = spawn("-m", "dacd", *arguments, "--json")
        output = process.communicate()[0]
        assert process.returncode == 0
        return json.loads(output)

    whole = PAPER / f"{name}.toml"
    spec = dacd("create", whole, "--data", "whole")["spec"]
    assert (spec["name"], spec["sampler"]) == (name, "tpe")

    # Without a warm-up, 16 steps update both networks at any of the tables' frequencies.
    short = re.sub(r"steps = \d+", "steps = 16", whole.read_text())
    (tmp_path / "short.toml").write_text(re.sub(r"runs = \d+", "runs = 1", short))
    dacd("create", "short.toml")
    task = [] if spec.get("instances") else ["--task", "motor"]
    dacd("train", "--study", name, *task, "--set", "warmup_steps=0")

    [run] = dacd("runs", name)
    assert run["state"] == "complete"
    assert run["config"].keys() == spec["space"].keys()
    assert 0 <= run["score"] <= 1


def test_claims_are_judged_by_effects_and_not_by_what_moves_along(spawn):
    chance = random.Random(0)

    def run(instance):
        lower, upper, noise = (chance.gauss(0, 1) for _ in range(3))
        rate = lower + chance.gauss(0, 1)
        config = {"q_lower": lower, "q_upper": upper, "sac_learning_rate": 2**rate}
        config["sac_layers"] = [32] * chance.randint(1, 3)
        score = instance - 0.2 * lower + 0.1 * lower * upper + 0.01 * noise
        ending = {"phase": "search", "state": "complete", "score": score}
        return {"instance": instance, "config": config, **ending}

    runs = [run(index % 3) for index in range(900)]
    lines = spawn(PAPER / "claims.py").communicate(json.dumps(runs))[0].splitlines()
    found = {term: rest for term, *rest in (re.split(r"  +| ± ", line) for line in lines)}
    for term, effect, verdict in [
        ("q_lower", -0.2, "does not hold"),
        ("q_lower * q_upper", 0.1, "holds"),
        ("sac_learning_rate", 0, "cannot tell"),
    ]:
        assert float(found[term][0]) == pytest.approx(effect, abs=0.02)
        assert found[term][2] == verdict
