"""Reading and writing the caller's files."""

import json
import os
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from descentlab.content.presets import find_preset
from descentlab.experiments.kinds import KINDS, Export
from descentlab.exports.saved import Saved
from descentlab.spec.job import Kind, settings_in
from descentlab.spec.refusal import Refusal
from descentlab.system import move_durably
from descentlab.wire import Json

AnyPath = str | os.PathLike[str]
MOST_RESCUED = 20
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps")


def export_for(path: Path, kind: Kind) -> Export:
    """What a file's name asks for. With no ending it gets the whole result."""
    suffix = path.suffix.lower()
    if suffix in _PICTURES:
        raise Refusal(
            f"A figure is saved as .html, not {suffix}. For a picture, press its camera button, "
            "or use Plotly's plot().write_image(path)."
        )
    table = next(export for export in KINDS[kind].exports if export.endswith(".csv"))
    by_suffix: dict[str, Export] = {".json": "result.json", ".csv": table, ".py": "predict.py"}
    if suffix not in (*by_suffix, "", ".safetensors", ".html"):
        raise Refusal(f"There is no {suffix} export. Use .safetensors, .json, .csv, .py or .html.")
    return by_suffix.get(suffix, "result.safetensors")


def read_file(path: AnyPath) -> bytes:
    with _explained("read", path):
        return Path(path).expanduser().read_bytes()


def open_spec(spec: Mapping[str, Any] | AnyPath) -> tuple[Json, Path]:
    """A dict, a JSON file or a preset's name; and the folder that its `data.path` starts from."""
    if isinstance(spec, Mapping):
        return dict(spec), Path()
    if not isinstance(spec, str | os.PathLike):
        raise Refusal("Give a dict, a JSON file's path or a preset's name.", "spec")
    path = Path(spec).expanduser()
    if path.suffix or path.parent != Path() or path.is_file():
        return _read_settings(path), path.parent
    return dict(find_preset(str(spec)).spec), Path()


def _read_settings(path: Path) -> Json:
    content = read_file(path)
    try:
        settings = json.loads(content, object_pairs_hook=_each_once)
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not Unicode text. Save it as UTF-8.") from None
    except RecursionError:
        raise Refusal(f"{path} is nested too deeply to be a spec.") from None
    except ValueError as error:
        raise Refusal(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(settings, dict):
        raise Refusal(f'{path} must hold a JSON object, such as {{"kind": "train"}}.')
    return settings_in(settings)


def _each_once(pairs: list[tuple[str, Any]]) -> Json:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name!r} is given twice")
    return dict(pairs)


def check_writable(path: Path) -> None:
    """So that a mistake in a path shows before a long job, not after it."""
    if path.is_dir():
        raise Refusal(f"{path} is a folder. Name a file in it.")
    if not _is_device(path):
        with _explained("write", path), _draft_beside(path) as draft:
            draft.touch()


def write_file(path: Path, content: bytes) -> None:
    """An earlier file stays as it is unless the new one is written in full."""
    with _explained("write", path):
        if _is_device(path):
            path.write_bytes(content)
            return
        with _draft_beside(path) as draft:
            draft.write_bytes(content)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            move_durably(draft, path.resolve())


def rescue(saved: Saved, folder: Path) -> Path | None:
    """A script that does not catch an interruption would otherwise take its work with it."""
    path = folder / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{saved.spec.kind}.safetensors"
    with suppress(OSError, Refusal):
        folder.mkdir(parents=True, exist_ok=True)
        write_file(path, saved.to_safetensors())
        for old in sorted(folder.glob("*-*-*-*.safetensors"))[:-MOST_RESCUED]:
            old.unlink()
        return path
    return None


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    draft = path.resolve().with_name(f".descentlab-{secrets.token_hex(6)}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(action: str, path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"Cannot {action} {path}: {error.strerror}.") from error
