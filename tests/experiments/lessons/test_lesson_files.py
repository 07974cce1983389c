"""The lessons' files, and how their prose is read."""

import re
from xml.etree import ElementTree

import pytest

from descentlab.content.lessons import blocks, lessons
from descentlab.spec.job import parse_job


def strings(tree):
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from strings(branch)
    elif isinstance(tree, str):
        yield tree


def read(mathml):
    return "".join(ElementTree.fromstring(mathml).itertext())


def test_prose_has_terms_maths_and_equations():
    first, second = blocks("A **batch** ($m = 1$) of\n$n$.\n\n$$a < b$$\n$$\\eta$$\n")
    article, term, _, batch, of, rows = first["paragraph"]
    assert (article, term, of) == ({"text": "A "}, {"term": "batch"}, {"text": " of "})
    assert (batch["before"], read(batch["math"]), batch["after"]) == ("(", "m=1", ")")
    assert (read(rows["math"]), rows["after"]) == ("n", ".")
    assert [read(equation) for equation in second["equations"]] == ["a<b", "η"]


@pytest.mark.parametrize("name", lessons())
def test_no_markup_reaches_the_reader(name):
    for text in strings(lessons()[name].model_dump()):
        shown = read(text) if text.startswith("<math") else text
        assert not re.search(r"[\\${}]|\*\*", shown), shown


@pytest.mark.parametrize("name", lessons())
def test_every_choice_is_a_job_of_its_own_with_something_to_show(name):
    lesson = lessons()[name]
    choices = list(lesson.jobs.values())
    assert all(choices.count(jobs) == 1 for jobs in choices)
    for job in (job for jobs in choices for job in jobs):
        kind = parse_job(job["spec"]).kind
        assert kind in [panel.kind for panel in lesson.panels]
        assert kind == "train" or lesson.page
        assert kind == "sweep" or parse_job(job["playground"]).kind == "train"
