import json

from deformon import analyse_series, write_report
from deformon.plot.displacements import displacement_field
from tests.helpers.series_sites import levelled


def test_json_has_the_exceedances_and_unchecked_points_come_early(tmp_path):
    (project := tmp_path / "site.toml").write_text('[limits]\nsettlement = { alarm = "30mm" }')
    epochs = levelled([[0, 0, 0], [-10, -20, -1], [-20, -35, float("nan")]])
    result = analyse_series(epochs, project=project)
    assert result.points["limit"].tolist() == ["within", "alarm", "unchecked"]
    assert displacement_field(result).by_urgency().tolist() == [1, 2, 0]
    write_report(result, path := tmp_path / "result.json")
    written = json.loads(path.read_text())
    assert [row["name"] for row in written["exceedances"]] == [result.points.index[1]]
    assert written["rows"] == written["directions"] == []
