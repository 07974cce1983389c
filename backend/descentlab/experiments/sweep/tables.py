"""A sweep's cells and curves as flat rows, for spreadsheets and data frames."""

from collections.abc import Iterable, Iterator

from descentlab.experiments.study import Cell, Json

FACTS = ("trial", "seed", "status", "parameters", "epoch", "kept_epoch", "weight_norm")


def cell_row(record: Json) -> Json:
    kernel = {
        f"{predictor}_{name}": score
        for predictor, scores in record.get("kernel", {}).items()
        for name, score in scores.items()
    }
    facts = {name: record[name] for name in FACTS if name in record}
    return {"cell": record["index"], **record["at"], **facts, **record["metrics"], **kernel}


def curve(cell: Cell) -> Json:
    """A cell's scores at its log-spaced epochs. An exact fit has none."""
    scores = {name: cell.arrays[name] for name in cell.record["metrics"] if name in cell.arrays}
    return {
        **{name: cell.record[name] for name in ("index", "at", "trial", "status")},
        "epochs": cell.arrays["epochs"].tolist() if scores else [],
        "history": {name: values.tolist() for name, values in scores.items()},
    }


def curve_rows(cells: Iterable[Cell]) -> Iterator[Json]:
    """A row for each cell and scored epoch."""
    for one in map(curve, cells):
        name = {"cell": one["index"], **one["at"], "trial": one["trial"], "status": one["status"]}
        for epoch, *scores in zip(one["epochs"], *one["history"].values(), strict=True):
            yield {**name, "epoch": epoch, **dict(zip(one["history"], scores, strict=True))}
