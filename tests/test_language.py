import ast
import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest

from deformon import language

PACKAGE = Path(language.__file__).parent
results_and_errors = pytest.mark.parametrize("errors", [False, True])
each_language = pytest.mark.parametrize("lang", language.LANGUAGES)


def fields(entry):
    templates = entry.values() if isinstance(entry, dict) else [entry]
    return {name for template in templates for _, name, _, _ in Formatter().parse(template) if name}


def keys_of(call):
    """What a call words, if it makes an error or a phrase of one. A computed code is None."""
    name = ast.unparse(call.func)
    if (
        name not in ("DeformonError", "UnknownKeywordError", "Phrase", "Phrase.of", "text")
        or not call.args
    ):
        return []
    first = call.args[0]
    choices = [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
    texts = [choice.value if isinstance(choice, ast.Constant) else None for choice in choices]
    if name.endswith("Error"):
        return [text and f"error.{text}" for text in texts]
    return [text for text in texts if text and text.startswith("error.")]


@pytest.fixture(scope="module")
def errors_in_source():
    """The place, key and keywords of every error and phrase of one in the package."""
    return [
        (f"{file.relative_to(PACKAGE)}:{call.lineno}", key, {word.arg for word in call.keywords})
        for file in PACKAGE.rglob("*.py")
        for call in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(call, ast.Call)
        for key in keys_of(call)
    ]


@each_language
@results_and_errors
def test_every_language_has_every_entry_with_the_same_values(lang, errors):
    english, other = (language.catalogue(each, errors=errors) for each in ("en", lang))
    assert other.keys() == english.keys()
    assert [key for key in other if (fields(other[key]) ^ fields(english[key])) - {"count"}] == []


@each_language
@results_and_errors
def test_no_entry_hides_another(lang, errors):
    files = (PACKAGE / "catalogues" / lang).glob("errors/*.toml" if errors else "*.toml")
    tables = [table for file in files for table in tomllib.loads(file.read_text("utf-8")).values()]
    assert sum(map(len, tables)) == len(language.catalogue(lang, errors=errors))


def test_every_error_has_an_entry_and_gives_its_values(errors_in_source):
    entries = language.catalogue("en", errors=True)

    def fits(key, keywords):
        plural = {"count"} if isinstance(entries[key], dict) else set()
        return keywords == fields(entries[key]) | plural

    assert [use for use in errors_in_source if use[1] not in entries or not fits(*use[1:])] == []


def test_every_entry_of_an_error_is_used(errors_in_source):
    used = {key for _, key, _ in errors_in_source}
    assert language.catalogue("en", errors=True).keys() - used == set()


@each_language
def test_every_language_names_the_same_options_in_an_error(lang):
    def options(entry):
        return set(re.findall(r"`--([a-z-]+)", str(entry)))

    english, other = (language.catalogue(each, errors=True) for each in ("en", lang))
    assert [key for key in other if options(other[key]) != options(english[key])] == []


def test_long_lists_are_cut_and_counted():
    names = [f"P{i}" for i in range(100)]
    assert "P11 and 88 more" in language.text("list.more", names=names, count=0)
