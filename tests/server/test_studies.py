"""Sweeps and kernel comparisons as jobs."""

import pytest

from tests.support.reference import SWEEP, assert_cells_are_true, slow_sweep
from tests.support.server import receive, receive_all


def test_each_cell_is_streamed_once_and_equals_a_direct_call(server):
    job_id = server.submit(SWEEP)
    with server.stream(job_id) as socket:
        streamed = [m["cell"] for m in receive_all(socket) if m["type"] == "cell"]
    result = server.get(f"jobs/{job_id}/result")
    assert result["verdict"]
    assert len(streamed) == len(result["cells"]) == 6
    assert all(cell in streamed for cell in result["cells"])
    assert_cells_are_true(server, job_id)
    with server.stream(job_id, since=4) as socket:
        assert [m["cell"] for m in receive_all(socket) if m["type"] == "cell"] == streamed[4:]


def test_a_kernel_comparison_runs_as_a_job(server):
    spec = {"kind": "ntk", "widths": [4, 16], "trials": 1, "data": {"samples": 20}}
    result = server.get(f"jobs/{server.finish(spec)}/result")
    assert [cell["width"] for cell in result["cells"]] == [4, 16]
    assert "slopes" in result


def test_a_cancelled_sweep_resumes_without_repeating_a_cell(server):
    job_id = server.submit(slow_sweep())
    with server.stream(job_id) as socket:
        while (message := receive(socket))["type"] != "cell":
            pass
        assert message["seconds_left"] > 0
        assert message["cell"]["at"]["width"] == 24  # the longest go first
    cancelled = server.post(f"jobs/{job_id}/cancel")
    early = server.get(f"jobs/{job_id}/result")["cells"]
    assert cancelled["status"] == "cancelled"
    assert 0 < len(early) == cancelled["cells_done"] < cancelled["cells"]
    server.post(f"jobs/{job_id}/resume")
    assert server.wait(job_id)["status"] == "done"
    # A record holds its own seconds, which a second computation would not repeat.
    cells = server.get(f"jobs/{job_id}/result")["cells"]
    assert all(cell in cells for cell in early)
    assert len(cells) == cancelled["cells"]


@pytest.mark.parametrize("call", ["GET weights", "GET frames/0", "POST step"])
def test_calls_for_runs_are_refused_on_a_study(server, call):
    job_id = server.submit({**SWEEP, "start_paused": True})
    method, path = call.split()
    assert server.http.request(method, f"api/jobs/{job_id}/{path}").status_code == 409
    assert server.get(f"jobs/{job_id}/result")["cells"] == []
