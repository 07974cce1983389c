"""Equations are written in TeX, and reach the page as MathML."""

from functools import lru_cache


@lru_cache(maxsize=1024)
def mathml(tex: str, block: bool = False) -> str:
    from latex2mathml.converter import convert  # slow to load

    return convert(tex, display="block" if block else "inline")
