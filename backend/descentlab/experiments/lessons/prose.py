"""A lesson's prose: paragraphs with **terms** and $maths$, and $$equations$$ between them."""

import re
from typing import Any

from descentlab.experiments.views.notation import mathml

_MARKED = re.compile(r"([^\s$*]*\$[^$]+\$[^\s$*]*|\*\*[^*]+\*\*)")


def inline(text: str) -> list[dict[str, str]]:
    """Pieces that each have one of `text`, `term` and `math`, which keeps its punctuation."""

    def piece(part: str) -> dict[str, str]:
        if "$" in part:
            before, tex, after = part.split("$")
            return {"before": before, "math": mathml(tex), "after": after}
        return {"term": part[2:-2]} if part.startswith("**") else {"text": part}

    return [piece(part) for part in _MARKED.split(" ".join(text.split())) if part]


def blocks(text: str) -> list[dict[str, Any]]:
    """Blocks that each have a `paragraph`, or `equations` that belong together."""
    return [
        {"equations": [mathml(tex, block=True) for tex in block.split("$$")[1::2]]}
        if block.startswith("$$")
        else {"paragraph": inline(block)}
        for block in text.strip().split("\n\n")
    ]
