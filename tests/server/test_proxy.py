"""Behind a real nginx, set up as the manual says, and set up carelessly."""

import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.reference import small
from tests.support.server import Client, receive_all, wait_until

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def nginx(folder, port, locations):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log access.log; "
        + "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            wait_until(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None, (folder / "error.log").read_text()
            yield
        finally:
            process.terminate()


def test_the_manuals_set_up_serves_a_class_under_a_prefix(start_server, tmp_path):
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    server = start_server(public_url=f"{origin}/lab")
    assert f"{origin}/lab/join.html#token={server.token}" in server.log
    documented = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    with ExitStack() as stack:
        locations = documented.replace("http://127.0.0.1:8000", server.url)
        stack.enter_context(nginx(tmp_path, port, locations))
        visitor, owner = Client(f"{origin}/lab"), Client(f"{origin}/lab", server.token)
        for client in (visitor, owner):
            stack.enter_context(client.http).headers["Origin"] = origin

        assert visitor.get("health")["status"] == "ok"
        assert visitor.http.get("api/jobs").status_code == 401
        site, _, invitation = owner.post("class")["link"].partition("join.html#token=")
        assert site == f"{origin}/lab/"
        cookie = visitor.http.post("api/session", json={"token": invitation}).headers["set-cookie"]
        assert "Path=/lab/" in cookie
        for path in ("", "docs", "js/lib/api.js", "vendor/plotly.min.js"):
            assert visitor.http.get(path).status_code == 200
        assert visitor.http.get("openapi.json").json()["servers"] == [{"url": "/lab"}]

        job_id = visitor.submit(small())
        as_a_browser = {"Origin": origin, "Cookie": cookie.partition(";")[0]}
        with visitor.stream(job_id, as_a_browser) as stream:
            assert receive_all(stream)[-1]["status"] == "done"
        with pytest.raises(InvalidStatus, match="403"):
            visitor.stream(job_id, as_a_browser | {"Origin": "https://other.example"})
    logged = (tmp_path / "access.log").read_text()
    assert job_id in logged
    assert not [
        t for t in (server.token, invitation, *visitor.http.cookies.values()) if t in logged
    ]


@pytest.mark.parametrize(
    "directives",
    [
        "",
        "proxy_http_version 1.1; proxy_set_header X-Forwarded-For $remote_addr;",
        "proxy_http_version 1.1; proxy_set_header Host lab.example;",
        "proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; "
        "proxy_set_header Connection upgrade;",
    ],
)
def test_a_proxy_does_not_open_the_loopback_mode_to_the_world(server, tmp_path, directives):
    port = free_port()
    visitor = Client(f"http://127.0.0.1:{port}")
    locations = f"location / {{ proxy_pass {server.url}; {directives} }}"
    with nginx(tmp_path, port, locations), visitor.http:
        for response in visitor.http.get(""), visitor.http.post("api/jobs", json={}):
            assert response.status_code == 403
            assert "--public-url" in response.text
        with pytest.raises(InvalidStatus, match="403"):
            visitor.stream("any", {"Origin": visitor.url})
