"""The manual and the container's files agree with the server."""

import json
import os
import re
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import httpx
import yaml

from descentlab.jobs.job import MB, MEMBER_LIMITS, OWNER_LIMITS
from descentlab.server.settings import Settings
from tests.support.reference import small

ROOT = Path(__file__).parents[2]
DEPLOYMENT, REST, DOCKERFILE = (
    (ROOT / name).read_text(encoding="utf-8")
    for name in ("docs/deployment.md", "docs/rest.md", "Dockerfile")
)


def test_every_setting_is_documented_with_its_default():
    documented = dict(re.findall(r"^\| `--([\w-]+)` \| (.+?) \|", DEPLOYMENT, re.MULTILINE))
    assert list(documented) == [name.replace("_", "-") for name in Settings.model_fields]
    for field, default in zip(Settings.model_fields.values(), documented.values(), strict=True):
        if field.default and not field.default_factory:
            assert default == f"`{field.default}`"


def test_every_environment_variable_is_documented():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("backend/**/*.py"))
    assert not {name for name in re.findall(r"DESCENTLAB_\w+", sources) if name not in DEPLOYMENT}


def test_the_documented_limits_are_the_real_ones():
    for member, owner in zip(astuple(MEMBER_LIMITS), astuple(OWNER_LIMITS), strict=True):
        row = f"{member // MB:,} | the disk" if member > MB else f"{member:,} | {owner:,}"
        assert f"| {row} |" in DEPLOYMENT


def test_every_documented_call_exists(server):
    paths = server.http.get("openapi.json").json()["paths"]
    calls = re.findall(r"`(GET|POST|PATCH|DELETE) (/api/\S+)`", REST)
    assert calls
    for method, path in calls:
        assert method.lower() in paths[path.replace("{id}", "{job_id}")]


def test_the_streams_example_runs(server, capsys):
    example = re.search(r"```python\n(.*?)```", REST, re.DOTALL)[1]
    address = server.url.removeprefix("http://")
    exec(example.replace("localhost:8000", address), {"job_id": server.submit(small())})
    assert capsys.readouterr().out.splitlines()[-1].startswith("40 {'train_cost'")


def test_the_images_health_check_passes_without_a_token(class_server):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK .*CMD (.*)", DOCKERFILE)[1])
    env = os.environ | {"DESCENTLAB_PORT": str(httpx.URL(class_server.url).port)}
    assert subprocess.run([sys.executable, *arguments], env=env).returncode == 0


def test_compose_publishes_only_the_lab_and_only_on_loopback():
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text(encoding="utf-8"))
    assert compose["services"].pop("lab")["ports"] == ["127.0.0.1:8000:8000"]
    assert compose["networks"]["cluster"]["internal"]
    for service in compose["services"].values():
        assert (service["networks"], service.get("ports")) == (["cluster"], None)
