"""Which files each kind of job can be exported as."""

from typing import Literal

from descentlab.spec.refusal import Refusal

Export = Literal[
    "spec.json", "result.json", "result.safetensors",
    "history.csv", "cells.csv", "curves.csv", "curves.json", "predict.py",
]  # fmt: skip
_FOR_ALL: tuple[Export, ...] = ("spec.json", "result.json", "result.safetensors")
OFFERED: dict[str, tuple[Export, ...]] = {
    "train": (*_FOR_ALL, "history.csv", "predict.py"),
    "sweep": (*_FOR_ALL, "cells.csv", "curves.csv", "curves.json"),
    "ntk": (*_FOR_ALL, "cells.csv"),
}


def check_offered(kind: str, export: str) -> None:
    if export not in OFFERED[kind]:
        raise Refusal(f"A {kind} job has no {export}. Choose from {', '.join(OFFERED[kind])}.")
