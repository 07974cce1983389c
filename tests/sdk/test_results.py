import pydoc
from typing import get_args, get_type_hints

import pytest

import descentlab
from descentlab.experiments.kinds import KINDS
from descentlab.sdk.calls import result_class
from descentlab.sdk.results import Entry
from descentlab.spec.job import Kind, parse_job


@pytest.mark.parametrize("kind", get_args(Kind))
def test_every_field_of_a_result_is_an_attribute_that_help_explains(kind):
    cls = result_class(parse_job({"kind": kind}))
    entries = {name: e for name in dir(cls) if isinstance(e := getattr(cls, name), Entry)}
    assert entries.keys() == get_type_hints(KINDS[kind].report).keys()
    explained = pydoc.plain(pydoc.render_doc(cls))
    assert [name for name, entry in entries.items() if entry.__doc__ not in explained] == []

    result = descentlab.run({"kind": kind}, samples=20, epochs=1)
    assert type(result) is getattr(descentlab, cls.__name__)
    assert {name for name in entries if hasattr(result, name)} == result.to_dict().keys()
