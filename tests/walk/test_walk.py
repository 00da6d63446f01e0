"""Seeded random walks through every changing command, with kills, and with a user who moves and deletes things."""

import itertools

SHORT = {"linux": 300, "windows": 80}


def test_random_walks(request, walker):
    system = walker.computer.host.system
    if request.config.getoption("--walk-replay"):
        walker.replay(request.config.getoption("--walk-replay").split("; "))
        return

    length = request.config.getoption("--walk") or SHORT[system]
    for seed in itertools.count(request.config.getoption("--walk-seed")):
        walker.walk(seed)
        if walker.counts["commands"] >= length:
            break
    print(f"{system}, to seed {seed}:", dict(sorted(walker.counts.items())))
