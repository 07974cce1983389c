"""A released spec gives the numbers that it gave then, as far as docs/platforms.md says."""

import gzip
import json
import os
import sys
from functools import cache

import pytest
from llvmlite import binding

from tests.release.recorded import FOLDER, outcome, platform

RELEASE = json.loads(gzip.decompress((FOLDER / "0.1.0.json.gz").read_bytes()))
HASHES = {"hash", "data_hash"}  # of the rows, in a result and in a cell
# These train in float32 on layers of up to 48 units, and take nothing from LAPACK.
PORTABLE = [
    "spiral", "mixed layers", "several blocks", "changes", "early stopping", "divergence",
    "sweep", "search",
]  # fmt: skip


def fuses_products():
    """Whether a·b + c is rounded once, as on ARM and on every x86 processor with AVX2."""
    if not binding.get_process_triple().startswith("x86"):
        return True
    features = os.environ.get("NUMBA_CPU_FEATURES") or binding.get_host_cpu_features().flatten()
    return "+fma" in features.split(",")


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


@cache
def then_and_now(name):
    """Each recorded value by its path, twice. A result may have gained keys."""
    recorded = RELEASE["jobs"][name]
    then, now = dict(leaves(recorded)), dict(leaves(outcome(recorded["result"]["spec"])))
    return then, {path: now[path] for path in then}


def without(keys, results):
    def is_kept(path):
        return keys.isdisjoint(str(step).rpartition(".")[2] for step in path)

    return [{path: each[path] for path in filter(is_kept, each)} for each in results]


@pytest.mark.parametrize("name", RELEASE["jobs"])
def test_every_job_gives_the_same_numbers_up_to_rounding(name):
    """Up to a thousand steps may each add a float32 rounding of 1e-7, and the error of an exact
    fit is the square of a few roundings. Hashes are never near, and a condition number of 1e12
    multiplies LAPACK's rounding by as much."""
    then, now = without({"arrays", "condition", *HASHES}, then_and_now(name))
    near = {
        path: pytest.approx(value, rel=1e-4, abs=1e-9) if isinstance(value, float) else value
        for path, value in then.items()
    }
    assert now == near


@pytest.mark.skipif(not fuses_products(), reason="This processor rounds each product")
@pytest.mark.parametrize("name", PORTABLE)
def test_small_float32_networks_give_the_same_bits(name):
    """Weights, histories and scores. The rest is from NumPy's sines, exponentials and logarithms:
    generated rows, the probabilities behind bias and variance, and the verdict's statistics."""
    rounded = {"probe_residuals", "summaries", "verdict", *HASHES}
    if RELEASE["jobs"][name]["result"]["spec"]["training"]["cost"] == "softmax_cross_entropy":
        # Its value takes the C library's logarithm. Its gradient does not.
        rounded |= {"train_cost", "test_cost", "history.train_cost", "history.test_cost"}
    then, now = without(rounded, then_and_now(name))
    assert now == then


@pytest.mark.parametrize("name", RELEASE["jobs"])
def test_every_job_gives_the_same_bits_on_the_records_platform(name):
    if (sys.platform, platform()) != ("linux", RELEASE["platform"]):
        pytest.skip(f"The record is from Linux with {RELEASE['platform']}")
    then, now = then_and_now(name)
    assert now == then
