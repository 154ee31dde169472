"""However a table is cut or garbled, nothing but `DeformonError` comes out."""

import contextlib
import io
import random

import numpy as np
import pytest

from deformon import DeformonError, read_epoch
from tests.helpers import places

LISTS = places.DATA / "lists"
ROUNDS = 120
PIECES = [
    *(bytes([byte]) for byte in b'\n\r\t ,;|"#-.:e09\0\xff'),
    b"1e308",
    b"nan",
    b"mm",
    b"\n\n",
]
TEXTS = {
    "facts": "# date: 14 Mar 2026 8:30\n# defect: 3\n# dof: 5\n# sigma0: 1.2 mm\n# unit: m\n"
    "point,x,y,Qxx,Qyy,Qxy,role\nA,1.5,2.5,0.5,0.4,0.1,reference\nB,3.5,4.5,0.5,0.4,0.1,\n",
    "angles": ",Position,,Ellipse (mm),,\npt,lat,lon,major,minor,azimuth_deg,date\n"
    "A,36°30'36\"S,146 15 18,3,1,30,14/03/2026\nB,36°31'S,146.3,3,1,40,15/03/2026\nTotal,2\n",
    "geocentric": "pt X Y Z sE sN sU rEN\nA 10.5 4517590.879 4487348.409 0.001 0.002 0.004 0.1\n",
}
SAMPLES = {name: text.encode() for name, text in TEXTS.items()}
SAMPLES |= {file.name: file.read_bytes() for file in sorted(LISTS.iterdir())}
MATRIX = np.array([[4, 1, -0.5], [1, 9, 2], [-0.5, 2, 16]]) * 1e-6


def damaged(data, seed):
    chance = random.Random(seed)
    if chance.random() < 0.2:
        return data[: chance.randrange(len(data))]
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        stop = start + chance.choice([0, 1, 1, 2, 30])
        data = data[:start] + chance.choice([b"", *PIECES]) + data[stop:]
    return data


def saved(save):
    stream = io.BytesIO()
    save(stream, MATRIX)
    return stream.getvalue()


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_tables(tmp_path, name):
    refusals = 0
    for seed in range(ROUNDS):
        (tmp_path / "a.csv").write_bytes(damaged(SAMPLES[name], seed))
        try:
            read_epoch(tmp_path / "a.csv", columns=None if seed % 5 else "point,x,y")
        except DeformonError as error:
            assert "a.csv" in str(error)
            refusals += 1
    assert refusals


@pytest.mark.parametrize(("ending", "save"), [("txt", np.savetxt), ("npy", np.save)])
def test_a_matrix_that_is_cut_anywhere_is_refused(tmp_path, ending, save):
    (tmp_path / "a.csv").write_text("point,up\nA,1.5\nB,2.5\nC,3.5\n")
    whole, beside = saved(save), tmp_path / f"a.cov.{ending}"
    for length in range(len(whole.rstrip(b"\n"))):
        beside.write_bytes(whole[:length])
        with pytest.raises(DeformonError):
            read_epoch(tmp_path / "a.csv")
    for seed in range(ROUNDS):
        beside.write_bytes(damaged(whole, seed))
        with contextlib.suppress(DeformonError):
            read_epoch(tmp_path / "a.csv")
