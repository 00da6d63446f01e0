"""doctor on each scenario, and on its healthy twin."""

import json

import pytest
from support.places import SHARED
from support.scenarios import SCENARIOS


@pytest.mark.parametrize("broken", [True, False], ids=["broken", "healthy"])
@pytest.mark.parametrize("report", [pytest.param(name, id=f"{name}-{entry[0]}") for name, entry in SCENARIOS.items()])
def test_scenario(request, report, broken):
    system, code, build = SCENARIOS[report]
    host = request.getfixturevalue("isolated" if system == "linux" else system)
    target = [path for path in [build(host, broken)] if path]
    outcome = host.run("doctor", *target, status=None)
    assert (code in outcome.codes()) == broken, outcome.json["findings"]
    assert outcome.codes("error") in ([], [code]) if broken else outcome.status == 0, outcome.json["findings"]
    assert all("?" not in item["message"] + item["fix"] and item["fix"] for item in outcome.json["findings"]), (
        outcome.json["findings"]
    )
    # Every scenario is also a snapshot that the native program replays.
    host.run("snapshot", *target, "-o", host.root / "snapshot.json")
    replayed = request.getfixturevalue("linux").run(
        "doctor", "--from", host.root / "snapshot.json", status=outcome.status
    )
    assert replayed.codes() == outcome.codes()


def test_every_detectable_report_has_its_scenario():
    path = SHARED / "reports/reports.jsonl"
    if not path.exists():
        pytest.skip("needs ../shared")
    reports = [json.loads(line) for line in path.read_text().splitlines()]
    assert {item["id"]: item["cause_class"] for item in reports if item["detectable_statically"] == "yes"} == {
        name: entry[1] for name, entry in SCENARIOS.items()
    }
