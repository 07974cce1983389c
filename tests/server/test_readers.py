"""Readers that stall or vanish cost the server no memory, and others no message."""

import socket
import struct

import httpx
import psutil

from tests.support.reference import endless, small
from tests.support.server import receive_all, wait_until

MB = 2**20


def reader_that_never_reads(server, job_id):
    address = httpx.URL(server.url)
    reader = socket.socket()
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    # Closing then resets the connection, as a lost network does.
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    reader.connect((address.host, address.port))
    reader.sendall(
        f"GET /api/jobs/{job_id}/stream?units=true HTTP/1.1\r\nHost: localhost\r\n"
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    assert reader.recv(12) == b"HTTP/1.1 101"
    return reader


def memory(server):
    return psutil.Process(server.process.pid).memory_info().rss


def test_a_stalled_reader_holds_up_nobody_and_piles_up_nothing(server):
    # Frames of about 100 KB, so that the reader misses 60 MB of them.
    data, model = {"source": "blobs", "classes": 6, "samples": 60}, {"hidden": [16, 16, 16]}
    spec = small({"epochs": 600}, data=data, model=model, pace=250, start_paused=True)
    job_id = server.submit(spec)
    with reader_that_never_reads(server, job_id), server.stream(job_id, units=True) as healthy:
        before = memory(server)
        server.post(f"jobs/{job_id}/resume")
        messages = receive_all(healthy)
        assert memory(server) - before < 15 * MB
    epochs = [epoch for m in messages if m["type"] == "metrics" for epoch in m["epochs"]]
    assert epochs == list(range(601))


def test_two_hundred_readers_that_vanish_leave_nothing_behind(server):
    job_id = server.submit(endless(pace=10))

    def come_and_go():
        for reader in [reader_that_never_reads(server, job_id) for _ in range(200)]:
            reader.close()
        epoch = server.get(f"jobs/{job_id}")["epoch"]
        server.wait(job_id, lambda job: job["epoch"] > epoch + 1)
        return memory(server)

    process = psutil.Process(server.process.pid)
    count_open = getattr(process, "num_fds", None) or process.num_handles
    files, first = count_open(), come_and_go()
    come_and_go()
    assert come_and_go() - first < 15 * MB
    wait_until(lambda: count_open() < files + 50)
    server.call("DELETE", f"jobs/{job_id}")
