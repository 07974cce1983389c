"""The views of a run, and the lessons, over HTTP."""

import pytest

LINE = {
    "data": {"source": "cubic", "samples": 20},
    "model": {"hidden": []},
    "training": {"epochs": 6, "optimizer": "sgd", "batch_size": 5},
}
CLASSES = {"data": {"samples": 40}, "model": {"hidden": [3]}, "training": {"epochs": 6}}
VIEWS = {
    **dict.fromkeys(["space", "inspection", "health", "paths", "outputs", "cost-hill"], CLASSES),
    **dict.fromkeys(["descent-path", "ensemble"], LINE),
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_past_epoch_looks_as_the_run_did_then(server, view):
    spec = VIEWS[view]
    whole = server.finish(spec)
    short = server.finish(spec | {"training": spec["training"] | {"epochs": 2}})
    past = server.get(f"jobs/{whole}/views/{view}", epoch=2)
    assert past == server.get(f"jobs/{short}/views/{view}")
    assert (past["epoch"], server.get(f"jobs/{whole}/views/{view}")["epoch"]) == (2, 6)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("inspection?index=40", "no row 40"),
        ("inspection?index=-1", "index"),
        ("outputs?x1=nan", "x1"),
        ("health?epoch=7", "epoch"),
        ("cost-surface", "two parameters"),
    ],
)
def test_a_view_that_cannot_be_given_names_the_cause(server, path, cause):
    response = server.http.get(f"api/jobs/{server.finish(CLASSES)}/views/{path}")
    assert response.is_client_error
    assert cause in response.text


def test_an_unknown_lesson_lists_the_real_ones(server):
    names = [lesson["name"] for lesson in server.get("lessons")]
    response = server.http.get("api/lessons/calculus")
    assert (len(names), response.status_code) == (12, 404)
    assert ", ".join(names) in response.json()["message"]
