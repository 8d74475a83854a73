"""A site's reading choices are saved and used again."""

import json

import pytest

from trident_core.domain.errors import InputError
from trident_core.exchange.choices import choices_from_json, choices_to_json
from trident_core.exchange.rows import ReadOptions


def test_choices_survive_json():
    options = ReadOptions(
        "csv", "cp1252", {"text": "a.b"}, {"x": ""}, ("May",), False, False, "dmy"
    )
    assert choices_from_json(json.loads(json.dumps(choices_to_json(options)))) == options


@pytest.mark.parametrize("saved", [{"colour": "red"}, {"date_order": "ymd"}, {"columns": []}])
def test_a_damaged_choice_is_named(saved):
    with pytest.raises(InputError, match=next(iter(saved))):
        choices_from_json(saved)
