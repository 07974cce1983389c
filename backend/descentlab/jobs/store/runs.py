"""Queries on a training run's history and checkpoints, and what its weights rest on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Self

import numpy as np
import orjson

from descentlab.data.encoding import Encoding
from descentlab.data.prepare import Prepared
from descentlab.data.samples import PARTS, Array
from descentlab.engine.cache import fingerprint
from descentlab.experiments.reports import History
from descentlab.jobs.job import MB
from descentlab.jobs.store import jobs
from descentlab.jobs.store.database import pack, unpack
from descentlab.spec.base import validated
from descentlab.wire import to_json

CHECKPOINT_BUDGET = 32 * MB
FEWEST_CHECKPOINTS = 4
_PART_BYTES = 64 * MB  # SQLite refuses a blob over 1 GB


def save(
    db: Connection,
    job_id: str,
    history: Sequence[History],
    checkpoints: Mapping[int, bytes],
    documents: Mapping[str, bytes],
) -> None:
    """Add a run's progress. Its stored epoch moves with its history."""
    jobs.revision(db, job_id)
    if history:
        jobs.update(db, job_id, {"position": _add_history(db, job_id, History.join(history))})
    for name, data in documents.items():
        jobs.put_document(db, job_id, name, data)
    for epoch, blob in checkpoints.items():
        db.execute("DELETE FROM checkpoints WHERE job = ? AND epoch = ?", [job_id, epoch])
        for part, start in enumerate(range(0, len(blob), _PART_BYTES)):
            data = blob[start : start + _PART_BYTES]
            db.execute("INSERT INTO checkpoints VALUES (?, ?, ?, ?)", [job_id, epoch, part, data])
    if checkpoints:
        _thin(db, job_id, len(checkpoints[max(checkpoints)]))


def history(db: Connection, job_id: str, since: int = 0, chunks: int = -1) -> list[History]:
    """The stored chunks that reach epoch `since` or later, or the first `chunks` of them."""
    rows = db.execute(
        "SELECT data FROM history WHERE job = ? AND last_epoch >= ? ORDER BY last_epoch LIMIT ?",
        [job_id, since, chunks],
    )
    return [History.from_arrays(unpack(row["data"])) for row in rows]


def checkpoints(db: Connection, job_id: str, after: int, until: int) -> Iterator[tuple[int, bytes]]:
    """Checkpoints from `until` back to just after `after`, each read only when it is reached."""
    while row := db.execute(
        "SELECT epoch FROM checkpoints WHERE job = ? AND epoch > ? AND epoch <= ? "
        "ORDER BY epoch DESC LIMIT 1",
        [job_id, after, until],
    ).fetchone():
        parts = db.execute(
            "SELECT data FROM checkpoints WHERE job = ? AND epoch = ? ORDER BY part",
            [job_id, row["epoch"]],
        )
        yield row["epoch"], b"".join(part["data"] for part in parts)
        until = row["epoch"] - 1


def copy_past(db: Connection, source: str, revision: int, target: str, epoch: int) -> None:
    """Give a fork what its parent had at `epoch`, when it was at `revision`."""
    # A weight may have been edited since, and then the checkpoint of that very epoch has it.
    last_checkpoint = epoch - (jobs.revision(db, source) != revision)
    for chunk in history(db, source):
        if chunk.epochs[0] <= epoch:
            _add_history(db, target, chunk.between(0, epoch))
    values = {"source": source, "target": target, "epoch": last_checkpoint}
    db.execute(
        "INSERT INTO checkpoints SELECT :target, epoch, part, data FROM checkpoints "
        "WHERE job = :source AND epoch <= :epoch",
        values,
    )
    db.execute(
        "INSERT INTO documents SELECT :target, name, data FROM documents "
        "WHERE job = :source AND name = 'origin'",
        values,
    )


def _add_history(db: Connection, job_id: str, chunk: History) -> int:
    last = int(chunk.epochs[-1])
    db.execute("INSERT INTO history VALUES (?, ?, ?)", [job_id, last, pack(chunk.to_arrays())])
    return last


def _thin(db: Connection, job_id: str, size: int) -> None:
    """Over budget, keep evenly spaced checkpoints. The first and the last always stay."""
    room = max(CHECKPOINT_BUDGET // size, FEWEST_CHECKPOINTS)
    count, last = db.execute(
        "SELECT count(*), max(epoch) FROM checkpoints WHERE job = ? AND part = 0", [job_id]
    ).fetchone()
    if count > room:
        # A power of two, so that what survives one thinning is on the grid of the next.
        spacing = 1 << (last // (room - 2)).bit_length()
        db.execute(
            "DELETE FROM checkpoints WHERE job = :job AND epoch < :last AND epoch NOT IN "
            "(SELECT min(epoch) FROM checkpoints WHERE job = :job GROUP BY epoch / :spacing)",
            {"job": job_id, "last": last, "spacing": spacing},
        )


@dataclass(frozen=True, eq=False)
class Origin:
    """The engine, rows and scaling with which a run began."""

    fingerprint: str
    data_hash: str
    encoding: Encoding
    split: dict[str, Array]  # each part's row numbers in the source

    @classmethod
    def of(cls, data: Prepared) -> Self:
        split = {part: getattr(data, part).index.astype(np.uint32) for part in PARTS}
        return cls(fingerprint(), data.samples.digest, data.encoding, split)

    def matches(self, data: Prepared) -> bool:
        """Whether a replay here, on `data`, gives the same bits."""
        now = self.of(data)
        return (self.fingerprint, self.data_hash) == (now.fingerprint, now.data_hash) and all(
            np.array_equal(self.split[part], now.split[part]) for part in PARTS
        )

    def pack(self) -> bytes:
        about = to_json([self.fingerprint, self.data_hash, self.encoding])
        return pack({**self.split, "about": np.frombuffer(about, np.uint8)})

    @classmethod
    def unpack(cls, blob: bytes) -> Self:
        arrays = unpack(blob)
        made_by, data_hash, encoding = orjson.loads(arrays.pop("about").tobytes())
        return cls(made_by, data_hash, validated(Encoding, encoding), arrays)
