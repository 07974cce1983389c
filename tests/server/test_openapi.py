"""Requests drawn from the OpenAPI document, valid and not, never give a server error."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support.reference import SWEEP, small

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))  # of each call
KERNEL_STUDY = {"kind": "ntk", "widths": [4], "trials": 1, "data": {"samples": 20}}


@pytest.fixture
def real_ids(server):
    """A drawn id would only ever meet a 404."""
    run = server.submit(small(start_paused=True))
    server.post(f"jobs/{run}/step", epochs=3)
    table = server.http.post("api/datasets", files={"file": ("t.csv", "x,y\n1,2\n3,4\n5,7\n")})
    return {
        "job_id": [run, server.finish(SWEEP), server.finish(KERNEL_STUDY)],
        "dataset_id": [table.json()["id"]],
    }


def check(server, operation, real_ids):
    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.data())
    def answers(case, data):
        for name in real_ids.keys() & (case.path_parameters or {}).keys():
            case.path_parameters[name] = data.draw(st.sampled_from(real_ids[name]))
        response = case.call(base_url=server.url, timeout=240)
        assert response.status_code < 500, case.as_curl_command()
        if response.status_code == 201 and "status" in response.json():
            server.call("DELETE", f"jobs/{response.json()['id']}")

    answers()


def test_no_call_gives_a_server_error(server, real_ids):
    schema = schemathesis.openapi.from_dict(server.http.get("openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 30
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        check(server, operation, real_ids)
    assert "Traceback" not in server.log
