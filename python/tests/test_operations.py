import pytest

import dacd

SPACE = {"rate": {"low": 1e-4, "high": 1.0, "log": True, "dynamic": True}}


def test_a_study_is_changed_by_hand(client):
    study = client.study("s", SPACE, runs=2)
    with study.start() as run:
        study.pause()
        study.extend(1)
        assert study.pin({"rate": 1}) == [run.id]
        assert run.report(0) == {"rate": 1.0}
        study.unpin()
        assert run.report(1)["rate"] < 1
        assert client.status()["running"] == 1
        with pytest.raises(dacd.ConflictError, match="training"):
            study.delete()
        study.stop(run.id)
        run.report(2)
        assert run.should_stop
    assert study.runs()[0]["state"] == "stopped"
    study.unpause()
    assert len([run.finish(0.0) for run in study]) == 2
    actions = [next(iter(made["action"])) for made in study.summary()["interventions"]]
    assert actions == ["pause", "extend", "pin", "unpin", "stop", "unpause"]
    study.delete()
    assert client.studies() == []
