"""Equations are written in TeX, and reach the page as MathML."""

from functools import lru_cache


@lru_cache(maxsize=1024)
def mathml(tex: str, block: bool = False) -> str:
    from latex2mathml.converter import convert  # slow to load

    # MathML spaces operators, but sets "y ln a" solid if ln is a mere name.
    tex = tex.replace(r"\ln", r"\operatorname{ln}").replace("'", "′")
    return convert(tex, display="block" if block else "inline")
