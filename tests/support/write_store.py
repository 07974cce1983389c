"""Keep a store written by this version, with its answers, for later versions to open.

Usage, once for each release: python -m tests.support.write_store
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from descentlab.version import VERSION
from tests.support.reference import SWEEP, small
from tests.support.server import Server

STORES = Path(__file__).parents[1] / "server" / "stores"
TOKEN = "the-owners-token"
TABLE = "size,colour,price\n" + "".join(f"{n},{'rgb'[n % 3]},{n * n}\n" for n in range(30))
CHANGE = {"epoch": 5, "set": {"training.l2": 0.5}, "weights": [{"layer": 0, "unit": 1, "value": 2}]}


def fill(server):
    member = server.member()
    dataset = member.http.post("api/datasets", files={"file": ("prices.csv", TABLE)}).json()["id"]
    member.call("PATCH", f"datasets/{dataset}", {"shared": True})
    model = {"hidden": [{"units": 3, "layer_norm": True}, 20]}
    jobs = {
        "run": server.finish(small({"patience": 10}, model=model, changes=[CHANGE])),
        "table": member.finish(
            small(data={"source": "table", "dataset": dataset, "target": "price"})
        ),
        "sweep": server.finish(SWEEP),
        "ntk": server.finish(
            {
                "kind": "ntk",
                "widths": [4, 8],
                "trials": 1,
                "data": {"source": "auto_mpg", "train_size": 20},
            }
        ),
        "paused": server.submit(small(start_paused=True)),
        "scratch": server.finish(small(scratch=True)),
    }
    server.post(f"jobs/{jobs['paused']}/step", epochs=7)
    server.call("PATCH", f"jobs/{jobs['run']}", {"shared": True, "name": "For the class"})
    paths = [f"datasets/{dataset}", f"jobs/{jobs['run']}/weights?epoch=0"]
    for name, job_id in jobs.items():
        parts = ["", "/result"] + ([] if name in ("sweep", "ntk") else ["/weights", "/split"])
        paths += [f"jobs/{job_id}{part}" for part in parts if name != "scratch"]
    rows = [{"size": 4, "colour": "g"}]
    return {
        "jobs": jobs,
        "member": member.headers["Authorization"].removeprefix("Bearer "),
        "answers": {
            path: server.http.get(f"api/{path}").raise_for_status().json() for path in paths
        },
        "rows": rows,
        "predictions": server.post(f"jobs/{jobs['table']}/predict", {"x": rows})["predictions"],
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Server(Path(folder, "data"), token=TOKEN) as server:
            expected = fill(server)
        (server.data_dir / "expected.json").write_text(json.dumps(expected))
        print(shutil.make_archive(str(STORES / VERSION), "zip", server.data_dir))
