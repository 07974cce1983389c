"""Without a login, only this computer's own pages and programs are answered."""

import pytest
from websockets.exceptions import InvalidStatus

from descentlab.server.settings import Settings


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "[::1"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Referer": "https://other.example/page"},
        {"X-Forwarded-For": "203.0.113.7"},
        {"Forwarded": "for=203.0.113.7"},
    ],
    ids=str,
)
def test_other_sites_and_proxies_can_neither_read_nor_drive(server, headers):
    for method in ("GET", "POST"):
        response = server.http.request(method, "api/jobs", json={}, headers=headers)
        assert response.status_code == 403
        assert "--public-url" in response.json()["detail"]
        assert "access-control-allow-origin" not in response.headers
    if "Host" not in headers:
        with pytest.raises(InvalidStatus, match="403"):
            server.stream("any", headers)


def test_its_own_pages_and_links_to_them_are_let_in(server):
    own = {"Origin": server.url, "Referer": f"{server.url}/runs.html"}
    assert server.http.get("api/jobs", headers=own).status_code == 200
    for host in ("localhost:8000", "[::1]:8000"):
        assert server.http.get("api/jobs", headers={"Host": host}).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Referer": "https://course.example/"}
    assert server.http.get("", headers=link).status_code == 200


@pytest.mark.parametrize("path", ["", "docs", "api/health", "api/jobs/none", "missing.html"])
def test_every_answer_has_a_content_security_policy(server, path):
    policy = server.http.get(path).headers["content-security-policy"]
    assert "default-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    assert "eval" not in policy


@pytest.mark.parametrize(
    "path",
    ["%2e%2e/pyproject.toml", "vendor/%2e%2e/%2e%2e/LICENSE", "api/datasets/%2e%2e", "a%00b"],
)
def test_no_path_leads_out_of_the_pages(server, path):
    assert server.http.get(path).status_code == 404


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        ({}, False),
        ({"host": "localhost"}, False),
        ({"host": "::1"}, False),
        ({"host": "0.0.0.0"}, True),
        ({"host": "::"}, True),
        ({"host": ""}, True),
        ({"host": "lab.example"}, True),
        ({"public_url": "http://localhost/lab"}, True),
    ],
)
def test_any_address_but_loopback_needs_a_token(options, needed):
    assert Settings.with_options(**options).needs_token is needed
