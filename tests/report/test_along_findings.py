from deformon import compare, write_report
from tests.helpers.report_reading import packed, text_of
from tests.helpers.wall import wall


def test_a_reading_in_one_direction_keeps_its_sign_in_the_findings(tmp_path):
    write_report(compare(*wall(rates=[0] * 6 + [4, -9], noise=0)), path := tmp_path / "wall.html")
    assert packed("W8 moved -9.00 mm in the measured direction.") in text_of(path)
    assert packed("W8 moved -9.00 mm in the measured direction") in text_of(path)
