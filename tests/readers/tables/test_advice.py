"""Every option that the refusal of a list offers settles what the refusal was about."""

import json
import re
import shlex

import pytest

from tests.readers.tables import test_epochs, test_traps

OPTION = r'--(?:columns|axes|sigma-unit|date-order) (?:"[^"]+"|[\w,=-]*[\w-])'


@pytest.fixture
def inspect(run, tmp_path):
    def inspect(text, *options):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return run("inspect", tmp_path / "list.csv", "--format", "json", *options)

    return inspect


def offers(refusal):
    return [shlex.split(option) for option in re.findall(OPTION, refusal.stderr)]


def test_each_offer_leads_to_a_reading(inspect):
    """A table may have a second fault, whose offer is then taken too."""
    followed, stuck = 0, []
    for text, _ in test_epochs.REFUSED + test_traps.REFUSED:
        for offer in offers(inspect(text)):
            result = inspect(text, *offer)
            if result.exit_code and offers(result):
                result = inspect(text, *offer, *offers(result)[0])
            followed += 1
            stuck += [(text, offer, result.stderr)] * bool(result.exit_code)
    assert (stuck, followed > 40) == ([], True)


@pytest.mark.parametrize(
    "text",
    [
        "A,200.375,100.125,3.500,MON\nB,400.375,300.125,4.500,MON\n",
        "2026-03-14,A,100.125,200.375,3.500\n2026-03-14,B,300.125,400.375,4.500\n",
        "Ponto,Código,Norte,Este,Cota\nA,pilar,200.375,100.125,3.500\nB,pilar,400.375,300.125,4.500\n",
        "pt,Este (m),Norte (m),Z\nA,100.125,200.375,3.500\nB,300.125,400.375,4.500\n",
        "pt,E,N,Level,Level\nA,100.125,200.375,9.900,3.500\nB,300.125,400.375,9.900,4.500\n",
        "No.,Ponto,E,N,H\n1,A,100.125,200.375,3.500\n2,B,300.125,400.375,4.500\n",
    ],
)
def test_one_offer_is_the_right_reading(inspect, text):
    firsts = [json.loads(inspect(text, *o).stdout)["points"][0] for o in offers(inspect(text))]
    assert {"point": "A", "east": 100.125, "north": 200.375, "up": 3.5} in firsts
