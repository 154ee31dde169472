import tomllib
from pathlib import Path
from string import Formatter

import pytest

from deformon import language


def fields(entry):
    templates = entry.values() if isinstance(entry, dict) else [entry]
    return {name for template in templates for _, name, _, _ in Formatter().parse(template) if name}


@pytest.mark.parametrize("lang", language.LANGUAGES)
def test_every_language_has_every_entry_with_the_same_values(lang):
    english, other = language.catalogue("en"), language.catalogue(lang)
    assert other.keys() == english.keys()
    assert [key for key in other if (fields(other[key]) ^ fields(english[key])) - {"count"}] == []


def test_no_entry_hides_another():
    files = (Path(language.__file__).parent / "catalogues" / "en").glob("*.toml")
    tables = [table for file in files for table in tomllib.loads(file.read_text("utf-8")).values()]
    assert sum(map(len, tables)) == len(language.catalogue("en"))


def test_long_lists_are_cut_and_counted():
    names = [f"P{i}" for i in range(100)]
    assert "P11 and 88 more" in language.text("list.more", names=names, count=0)
