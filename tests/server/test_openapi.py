"""The OpenAPI document describes every answer, and no request drawn from it breaks the server."""

import copy
import os
from dataclasses import replace

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from descentlab.experiments.reports import Status
from descentlab.jobs.job import NOT_STARTED
from descentlab.jobs.store import jobs
from descentlab.jobs.store.runs import Origin
from tests.support.reference import SWEEP, small

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))  # of each call
KERNEL_STUDY = {"kind": "ntk", "widths": [4], "trials": 1, "data": {"samples": 20}}
TABLE = {"file": ("t.csv", "x,y,colour\n" + "1,2,red\n3,4,blue\n5,7,red\n6,5,blue\n" * 5)}
FILES = "/api/jobs/{job_id}/export/{file}"
PREDICTIONS = "/api/jobs/{job_id}/predict/file"
BRIEF = {"epochs": 3}
RUNS = [
    {
        "data": {"source": "blobs", "classes": 3, "samples": 40, "validation_fraction": 0.2},
        "model": {"hidden": [{"units": 20, "layer_norm": True}, 3], "input_norm": True},
        "training": BRIEF | {"patience": 2},
    },
    {"data": {"samples": 40}, "model": {"hidden": [3], "activation": "relu"}, "training": BRIEF},
    {"data": {"source": "cubic", "samples": 20}, "model": {"hidden": []}, "training": BRIEF},
    {"data": {"source": "auto_mpg", "train_size": 20}, "training": BRIEF},
    {"data": {"source": "mnist_sample", "train_size": 10}, "training": BRIEF},
    {"data": {"x": [[0], [1]], "y": [[1, 2], [3, 4]], "source": "points"}, "training": BRIEF},
    {"data": {"samples": 20}, "start_paused": True},
]
DIVERGING = {
    "data": {"source": "cubic", "samples": 20},
    "model": {"activation": "relu"},
    "training": {"optimizer": "sgd", "learning_rate": 100},
}
# What the calls that need a query are asked, and what adds keys to an answer.
QUERY = {"along": "epochs", "width": 4, "x": [0, 1], "units": True}


@pytest.fixture(scope="module")
def document(server):
    return server.http.get("openapi.json").json()


def test_every_answer_has_a_schema(document):
    undescribed = [
        f"{method} {path}"
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        for status, answer in operation["responses"].items()
        if status.startswith("2") and status != "204" and path not in (FILES, PREDICTIONS)
        if not answer["content"]["application/json"]["schema"]
    ]
    assert not undescribed


def test_no_two_models_share_a_name(document):
    # Pydantic would tell them apart by their modules' paths.
    assert not [name for name in document["components"]["schemas"] if "descentlab" in name]


@pytest.fixture(scope="module")
def described(server, document):
    """Makes a call, checks its answer against the document, and says whether it succeeded."""
    strict = copy.deepcopy(document)
    for model in strict["components"]["schemas"].values():
        if "properties" in model:
            model.setdefault("additionalProperties", False)
    schema = schemathesis.openapi.from_dict(strict)

    def call(method, path, place=None, **request):
        response = server.http.request(method, path.format_map(place or {}), **request)
        assert not response.is_server_error
        schema[path][method].validate_response(response)
        return response.is_success

    return call


def never_started(server):
    model = server.finish(small())
    with server.store() as db:
        job = replace(jobs.get(db, model), position=NOT_STARTED, status=Status.CANCELLED)
        jobs.insert(db, replace(job, id=model[::-1]))
    return model[::-1]


def trained_elsewhere(server):
    """Its past epochs are `recomputed`. It is a fork, since no worker holds that yet."""
    parent = server.finish(small())
    with server.store() as db:
        origin = Origin.unpack(jobs.document(db, parent, "origin"))
        jobs.put_document(db, parent, "origin", replace(origin, fingerprint="another").pack())
    job_id = server.wait(server.post(f"jobs/{parent}/fork")["id"])["id"]
    assert server.get(f"jobs/{job_id}/weights", epoch=1)["recomputed"]
    return job_id


def test_every_get_answers_as_described(server, document, described):
    table = server.http.post("api/datasets", files=TABLE).json()["id"]
    on_table = {"data": {"source": "table", "dataset": table, "target": "colour"}}
    specs = [*RUNS, on_table | {"training": BRIEF}, DIVERGING, SWEEP, KERNEL_STUDY]
    settled = [server.get(f"jobs/{server.submit(spec)}", wait=60) for spec in specs]
    assert {job["status"] for job in settled} == {"done", "paused", "diverged"}
    job_ids = [*(job["id"] for job in settled), never_started(server)]
    places = {
        "{job_id}": [
            *({"job_id": job_id, "epoch": 0, "index": 0} for job_id in job_ids),
            {"job_id": trained_elsewhere(server), "epoch": 1, "index": 0, "query": {"epoch": 1}},
        ],
        "{dataset_id}": [{"dataset_id": table}],
        "{name}": server.get("lessons"),
    }
    for path, operations in document["paths"].items():
        if "get" in operations and path != FILES:
            tried = next((places[name] for name in places if name in path), [{}])
            succeeded = [
                described("GET", path, place, params=QUERY | place.get("query", {}))
                for place in tried
            ]
            assert any(succeeded), path


@pytest.mark.parametrize(("spec", "row"), [(RUNS[0], [0, 1]), (RUNS[2], [0.5]), (RUNS[5], [0.5])])
def test_predictions_are_as_described(server, described, spec, row):
    place = {"job_id": server.finish(spec)}
    assert described("POST", "/api/jobs/{job_id}/predict", place, json={"x": [row]})


def test_other_calls_answer_as_described(described):
    assert described("POST", "/api/preview", json={})
    assert described("POST", "/api/estimate", json=SWEEP)
    assert described("POST", "/api/session", json={"token": "any"})
    assert described("DELETE", "/api/session")


@pytest.fixture
def real_ids(server):
    """A drawn id would only ever meet a 404."""
    run = server.submit(small(start_paused=True))
    server.post(f"jobs/{run}/step", epochs=3)
    table = server.http.post("api/datasets", files=TABLE)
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


def test_no_call_gives_a_server_error(server, document, real_ids):
    schema = schemathesis.openapi.from_dict(document)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 30
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        check(server, operation, real_ids)
    assert "Traceback" not in server.log
