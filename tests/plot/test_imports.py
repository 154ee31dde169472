import re
from graphlib import TopologicalSorter

from tests.helpers.places import ROOT


def imports_of(folder):
    """For each module, all of the package that it names in an import, wherever that stands."""
    found = {}
    for file in (ROOT / "deformon" / folder).rglob("*.py"):
        lines = re.findall(r"from (deformon[\w.]*) import (\([^)]*|.*)", file.read_text("utf-8"))
        found[".".join(file.relative_to(ROOT).with_suffix("").parts)] = {
            name
            for module, names in lines
            for name in (module, *(f"{module}.{word}" for word in re.findall(r"\w+", names)))
        }
    return found


def test_figures_import_nothing_from_reports():
    imported = set().union(*imports_of("plot").values())
    assert [name for name in imported if name.startswith("deformon.report")] == []


def test_figures_and_reports_have_no_import_cycle():
    TopologicalSorter(imports_of("plot") | imports_of("report")).prepare()
