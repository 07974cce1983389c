"""A released spec gives the numbers that it gave then."""

import gzip
import json

import pytest

from tests.release.recorded import FOLDER, outcome, platform

RELEASE = json.loads(gzip.decompress((FOLDER / "0.1.0.json.gz").read_bytes()))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("name", RELEASE["jobs"])
def test_a_recorded_job_gives_the_same_numbers(name):
    """Bit for bit on the record's processor and libraries. A result may have gained keys."""
    recorded = RELEASE["jobs"][name]
    then, now = dict(leaves(recorded)), dict(leaves(outcome(recorded["result"]["spec"])))
    assert then.keys() <= now.keys()
    if platform() == RELEASE["platform"]:
        assert {path: now[path] for path in then} == then
    else:
        scores = [path for path in then if path[-1] in ("train_cost", "gap") and then[path]]
        assert scores
        expected = pytest.approx([then[path] for path in scores], rel=1e-2, abs=1e-9)
        assert [now[path] for path in scores] == expected
