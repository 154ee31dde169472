"""Lists that could be misread without any sign: each gives the right value, or a refusal."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose

from deformon import DeformonError, read_epoch

FOOT, US_FOOT = 0.3048, 1200 / 3937
PLAN = "Point,Easting,Northing\nA,100.125,200.375\nB,300.125,400.375\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (file := tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return read_epoch(file, **options)

    return read


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Punkt;Höhe alt;Höhe neu\nA;10,125;10,128\n", [10.128]),
        ("Point,Baseline Level,Current Level,Difference (mm)\nA,10.125,10.128,3.0\n", [10.128]),
        ("点号,初始高程,上次高程,本次高程,累计沉降(mm)\nA,1.125,1.126,1.127,2.0\n", [1.127]),
        ("点号,上次观测,,本次观测,\n,X,Y,X,Y\nA,1.234,2.345,1.236,2.347\n", [1.236, 2.347]),
        ("点号,高程(m),位移(mm),\n,,X,Y\nA,1.234,1.2,2.3\n", [1.234]),
        (
            "工程名称：大厦,,,单位：m,,\n点号,上次观测,,本次观测,,备注\n"
            ",高程,累计沉降(mm),高程,累计沉降(mm),\nA,10.1234,-1.2,10.123,-1.6,\n",
            [10.123],
        ),
        ("Point,BS,FS,Rise,Fall,Reduced Level\nA,1.234,1.111,0.123,0.456,45.678\n", [45.678]),
        ("Point Id East North Height\nA 1.25 2.75 3.5\nB 4.25 5.75 6.5\n", [1.25, 2.75, 3.5]),
        ("Pt East North Ortho Height\nA 1.25 2.75 3.5\nB 4.25 5.75 6.5\n", [1.25, 2.75, 3.5]),
    ],
)
def test_the_coordinates_of_this_survey_are_found_among_other_numbers(read, text, first):
    epoch = read(text)
    assert (epoch.names[0], epoch.coordinates[0].tolist(), epoch.notes) == ("A", first, ())


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("All coordinates in US survey feet\n" + PLAN, US_FOOT),
        ("Linear unit: International feet\n" + PLAN, FOOT),
        (PLAN.replace("\n", ",US ft\n").replace("US ft", "Units", 1), US_FOOT),
        (
            PLAN.replace("\n", ",Ohio North (ftUS)\n").replace("Ohio North (ftUS)", "CS name", 1),
            US_FOOT,
        ),
        ("Units,Feet\n" + PLAN, FOOT),
        ("Units: feet   Date: 2026-03-14\n" + PLAN, FOOT),
        ("Distance Units: USSurveyFeet,,Angle Units: Degrees\n" + PLAN, US_FOOT),
        (",ft,ft\n" + PLAN, FOOT),
        (PLAN.replace("ing", "ing (')"), FOOT),
        ("Ft. Peck Dam: 250 feet high\nUnits: in accordance with the contract\n" + PLAN, 1),
        ("# unit: m\nState Plane (US ft) converted\n" + PLAN, 1),
    ],
)
def test_feet_are_not_taken_for_metres(read, text, metres):
    assert_allclose(read(text).coordinates[0], np.array([100.125, 200.375]) * metres, rtol=1e-12)


@pytest.mark.parametrize(
    ("titles", "values", "sigmas_mm"),
    [
        ("HRMS,VRMS", "0.010,0.02", [50**0.5, 50**0.5, 20]),
        ("SD Hz,SD V", "0.010,0.02", [50**0.5, 50**0.5, 20]),
        ("s Lage [mm],s Höhe [mm]", "10,20", [50**0.5, 50**0.5, 20]),
        ("sR [mm],sH [mm],sZ [mm]", "1,2,3", [1, 2, 3]),
        ('sd (")', "0.04", [1.016] * 3),
        ("sE [mm²],sN [mm²],sH [mm²]", "4,9,16", [2, 3, 4]),
        ("Me(mm),Mn(mm),Men(mm),Mh(mm)", "0.6,0.8,1.0,2", [0.6, 0.8, 2]),
    ],
)
def test_titles_of_precision(read, titles, values, sigmas_mm):
    epoch = read(f"Point,East,North,Height,{titles}\nA,1.5,2.5,3.5,{values}\n")
    assert_allclose(epoch.covariance.blocks[0] * 1e6, np.diag(np.square(sigmas_mm)))


def test_horizontal_precision_is_not_that_of_a_height(read):
    epoch = read("Point,Elevation,HRMS,VRMS\nA,45.125,0.01,0.02\n")
    assert epoch.covariance.variances[0, 0] == pytest.approx(0.02**2)


@pytest.mark.parametrize(
    ("title", "value", "columns"),
    [("sxy [mm²]", 3, None), ("sxy [mm]", 3, "sxy [mm]=cov_xy"), ("corr_xy", 0.5, None)],
)
def test_a_covariance_of_the_two_plan_axes(read, title, value, columns):
    epoch = read(f"Pt,E,N,se_mm,sn_mm,{title}\nA,1.5,2.5,2,3,{value}\n", columns=columns)
    assert_allclose(epoch.covariance.blocks[0] * 1e6, [[4, 3], [3, 9]])


REFUSED = [
    ("pt,e,n,Cota\nA,1.5,2.5,3.5\n", 'columns="Cota=up" or columns="Cota=-"'),
    ("pt,Cota,Code,e,n\nA,3.5,bolt,1.5,2.5\n", "'Cota' may or may not"),
    ("pt,e,n,Cota\nA,1.5,2.5,3.5\nB,1.5,2.5,\nC,1.5,2.5,\n", "'Cota' may or may not be"),
    ("pt,e,n,\nA,1.5,2.5,3.5\n", "column 4 may or may not be"),
    ("pt,Este,Norte,Z\nA,1.5,2.5,3.5\n", '"Este=east,Norte=north" or .*"Este=north,Norte=east"'),
    ("Point,Level,New Level\nA,1.5,2.5\n", "'Level' and column 'New Level' mean the same"),
    ("pt,x,y,sx,sy,sxy\nA,1.5,2.5,0.001,0.001,0.0000005\n", "'sxy' could be a covariance"),
    ("Item,Stud,Level\n1,S1,1.5\n2,S2,2.5\n", "'Item' and column 'Stud' could both"),
    (",Stud,Level\n0,101,1.5\n1,102,2.5\n", "column 1 and column 'Stud' could both"),
    ("Point Id East North\nA 1.25 2.75 3.5\nB 4.25 5.75 6.5\n", "not above their columns"),
    ("Point,Level,Remark\nA,45,123\nB,46,222\n", "line 2.*a comma seems to split"),
    ("Point,Elev,Remark\nA,945.12\nB,1,046.22\nC,947.12\n", "line 3.*a comma seems to split"),
    ("NAD83 State Plane (US ft)\n" + PLAN, "line 1: feet are mentioned"),
    ("Coordinates in metres; heights in feet\n" + PLAN, "line 1: feet are mentioned"),
    (PLAN + "Note: all values are in US survey feet\n", "line 4: feet are mentioned"),
    ("Point,Elev,sd_ft\nA,1.5,0.01\n", "line 1: feet are mentioned"),
    ("单位：坐标m，中误差cm\n点号,高程,中误差\nA,45.125,0.04\n", "speaks of mm or cm"),
    ("点号,纬度,经度\nA,30.151234567,114.203312345\n", "decimal degrees or D.MMSS"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_what_could_mean_two_things_is_refused(read, text, cause):
    with pytest.raises(DeformonError, match=f"list.csv.*{cause}"):
        read(text)


def test_the_remedies_for_an_unknown_column(read):
    text = "pt,e,n,Cota\nA,1.5,2.5,3.5\n"
    assert read(text, columns="Cota=up").coordinates.tolist() == [[1.5, 2.5, 3.5]]
    assert read(text, columns="Cota=-").notes == ()


def test_unused_measurements_are_noted(read):
    (note,) = read("pt,e,n,h,Code,Rounds,CQ 3D,PDOP\nA,1.5,2.5,3.5,bolt,4,0.002,1.4\n").notes
    assert (note.code, note.values["columns"]) == ("table_unused_numbers", ["CQ 3D"])


def test_names_under_ref(read):
    assert list(read("No.,Ref,Level\n1,A,1.5\n2,B,2.5\n3,C,3.5\n").names) == ["A", "B", "C"]


def test_an_accent_far_down_a_long_file(read):
    rows = "".join(f"P{n},1.5,{'-' * 400}\n" for n in range(11_000))
    assert read(f"point,up,remark\n{rows}Süd,2.5,\n").names[-1] == "Süd"


def test_a_gzip_bomb_is_refused_long_before_the_limit(tmp_path):
    (file := tmp_path / "list.gz").write_bytes(gzip.compress(b"0" * 10**6) * 100)
    with pytest.raises(DeformonError, match="200 times its size"):
        read_epoch(file)
