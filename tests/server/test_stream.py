"""The stream: every epoch's metrics, the newest frame, and a final status after both."""

import numpy as np

from tests.support.reference import endless, small
from tests.support.server import closing_code, receive, receive_all


def of_type(messages, kind):
    return [message for message in messages if message["type"] == kind]


def epochs_with_metrics(messages):
    return [epoch for message in of_type(messages, "metrics") for epoch in message["epochs"]]


def next_frame(socket):
    while (message := receive(socket))["type"] != "frame":
        pass
    return message


def test_a_paced_run_gives_a_frame_every_epoch(server):
    job_id = server.submit(small(start_paused=True, pace=100))
    with server.stream(job_id) as socket:
        assert receive(socket)["status"] == "paused"
        assert next_frame(socket)["epoch"] == 0
        server.post(f"jobs/{job_id}/resume")
        messages = receive_all(socket)
    assert [frame["epoch"] for frame in of_type(messages, "frame")] == list(range(1, 41))


def test_at_full_speed_frames_are_dropped_but_no_metrics(server):
    job_id = server.submit(small({"epochs": 5000}))
    with server.stream(job_id) as socket:
        messages = receive_all(socket)
    frames = [frame["epoch"] for frame in of_type(messages, "frame")]
    assert frames == sorted(set(frames))
    assert frames[-1] == 5000 > len(frames)
    assert epochs_with_metrics(messages) == list(range(5001))
    costs = [c for m in of_type(messages, "metrics") for c in m["history"]["train_cost"]]
    assert costs == server.get(f"jobs/{job_id}/result")["history"]["train_cost"]


def test_a_late_reader_gets_what_it_missed_in_either_format(server):
    job_id = server.finish(small())
    with server.stream(job_id, since=31) as socket:
        binary = receive_all(socket)
    with server.stream(job_id, format="json") as socket:
        text = receive_all(socket)
    assert epochs_with_metrics(binary) == list(range(31, 41))
    assert epochs_with_metrics(text) == list(range(41))
    [as_arrays], [as_lists] = of_type(binary, "frame"), of_type(text, "frame")
    assert as_lists == server.get(f"jobs/{job_id}/frames/40")
    assert isinstance(as_arrays["surface"]["values"], np.ndarray)
    assert as_arrays["surface"]["values"].tolist() == as_lists["surface"]["values"]


def test_an_edit_of_a_paused_run_and_a_switch_of_units_each_bring_a_frame(server):
    job_id = server.submit(small(start_paused=True))
    with server.stream(job_id) as socket:
        assert "units" not in next_frame(socket)
        edit = {"layer": 0, "unit": 0, "value": 3}
        server.call("PATCH", f"jobs/{job_id}", {"weights": [edit]})
        assert next_frame(socket)["weights"][0]["bias"][0] == 3
        for malformed in ("", "{", "[]", '{"units": "?"}', '{"x": 1}', b"\xff", "[" * 4000):
            socket.send(malformed)
        socket.send('{"units": true}')
        assert next_frame(socket)["units"]


def test_the_close_code_says_why(server):
    job_id = server.submit(endless())
    with server.stream(job_id) as socket:
        socket.send("x" * 100_000)
        assert closing_code(socket) == 1009
    with server.stream(job_id) as socket:
        receive(socket)
        server.call("DELETE", f"jobs/{job_id}")
        assert closing_code(socket) == 4404
    with server.stream("unknown") as socket:
        assert closing_code(socket) == 4404
