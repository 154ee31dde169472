"""The simulated sites that have two epochs."""

from pathlib import Path

import numpy as np
import pandas as pd

from survey_examples.simulate import networks
from survey_examples.simulate.networks import ARC_SECOND, Network

AXES = {1: ["up"], 2: ["east", "north"], 3: ["east", "north", "up"]}


def dam(folder: Path) -> None:
    """An arch dam: ten crest targets, seen from five pillars. Downstream is south-south-east."""
    angles = np.radians(np.linspace(-42, 42, 10))
    crest = 160 * np.column_stack([np.sin(angles), np.cos(angles) - 1])
    pillars = np.array([[-175, -60], [-120, -190], [10, -260], [135, -175], [180, -55]])
    turn = np.exp(0.35j)
    plan = _as_pairs(np.vstack([pillars, crest]) @ [1, 1j] * turn + 512_400 + 3_401_650j)
    sights = np.array([(i, j) for i in range(5) for j in range(15) if i != j])
    network = networks.total_station(plan, sights, 0.8 * ARC_SECOND, 0.0007, 0.0002)
    movement = np.zeros((15, 2))
    movement[7:13] = _as_pairs(-1j * turn * np.array([2.6, 4.9, 6.8, 7.1, 5.2, 2.9]))
    movement[3] = [-3.1, -1.6]
    names = [f"R{i}" for i in range(1, 6)] + [f"C{i:02}" for i in range(1, 11)]
    lines = {"datum": "free", "defect": 3, "crs": "EPSG:4547"}
    dates = ("2025-03-12", "2025-09-17")
    _write(folder, 11, names, network, network.free_covariance(), movement, dates, lines, "full")


def building(folder: Path) -> None:
    """Twelve bolts round a building, levelled from one fixed benchmark and two that check it."""
    bolts = [(x, 0) for x in range(0, 61, 15)] + [(60, 12)]
    bolts += [(x, 24) for x in range(60, -1, -15)] + [(0, 12)]
    plan = np.array([(-70, -40), (-90, 55), (140, 70), *bolts], dtype=float)
    ring = [(3 + i, 3 + (i + 1) % 12) for i in range(12)]
    lines = np.array([(0, 1), (1, 2), (2, 0), (0, 3), (1, 13), (2, 9), (5, 11), *ring])
    heights = np.array([24.5, 25.13, 23.87, *(25.3 + 0.04 * np.sin(np.arange(12) * 2.4))])
    network = networks.levelling(plan, heights, lines, 0.0007)
    movement = np.zeros((15, 1))
    movement[6:11, 0] = [-1.4, -3.2, -3.8, -2.9, -1.1]
    names = ["BM1", "BM2", "BM3"] + [f"S{i:02}" for i in range(1, 13)]
    covariance, dates = network.fixed_covariance([0]), ("2025-04-02", "2025-07-01")
    _write(folder, 12, names, network, covariance, movement, dates, {"datum": "fixed"}, "sigmas")


def tunnel(folder: Path) -> None:
    """Five rings of three prisms, between two groups of three reference prisms."""
    section = np.array([[-2.6, 1.0], [0, 4.9], [2.6, 1.0]])
    chainages = [-45, -38, -30, *np.repeat(np.arange(0, 81, 20), 3), 110, 118, 125]
    across, up = np.tile(section, (7, 1)).T
    turn = np.exp(0.5j)
    plan = _as_pairs((np.array(chainages) + 1j * across) * turn + 2000 + 5000j)
    coordinates = np.column_stack([plan, 42 + up + 0.004 * np.array(chainages)])
    sights = networks.both_ways(networks.sight_lines(plan, 9))
    network = networks.total_station(coordinates, sights, 1.0 * ARC_SECOND, 0.001, 0.0005)
    inward, down = np.zeros(21), np.zeros(21)
    inward[9:15], down[9:15] = [2.8, 0, -2.5, 1.9, 0, -1.7], [-1.0, -4.6, -0.9, -0.6, -3.1, -0.5]
    movement = np.column_stack([_as_pairs(1j * inward * turn), down])
    rings = [f"T{ring}{side}" for ring in range(1, 6) for side in "RCL"]
    names = ["R1", "R2", "R3", *rings, "R4", "R5", "R6"]
    dates, lines = ("2025-05-06", "2025-06-03"), {"datum": "free", "defect": 4}
    _write(folder, 13, names, network, network.free_covariance(), movement, dates, lines, "full")


def four_points(folder: Path) -> None:
    """A braced quadrilateral, with cofactors and sigma0 as textbooks print them."""
    plan = np.array([[1000.0, 1000], [1420, 1060], [1380, 1450], [960, 1390]])
    network = networks.total_station(plan, networks.both_ways(networks.sight_lines(plan, 3)))
    movement = np.zeros((4, 2))
    movement[2] = [9.0, 12.0]
    dates, lines = ("2024-10-08", "2025-10-14"), {"datum": "free", "defect": 3}
    covariance = network.free_covariance()
    _write(folder, 15, list("ABCD"), network, covariance, movement, dates, lines, "cofactors")


def _as_pairs(numbers: np.ndarray) -> np.ndarray:
    return np.column_stack([numbers.real, numbers.imag])


def _write(
    folder: Path,
    seed: int,
    names: list[str],
    network: Network,
    covariance: np.ndarray,
    movement_mm: np.ndarray,
    dates: tuple[str, str],
    lines: dict[str, object],
    precision: str,
) -> None:
    rng, (n, k) = np.random.default_rng(seed), movement_mm.shape
    index, axes = pd.Index(names, name="point"), AXES[k]
    shown = movement_mm / 1000
    if lines["datum"] == "free":
        shown = network.in_centroid_datum(shown)
    for number, date in enumerate(dates, 1):
        factor = rng.chisquare(network.dof) / network.dof
        errors = (networks.error_source(covariance) @ rng.standard_normal(n * k)).reshape(n, k)
        coordinates = network.coordinates + (number - 1) * shown + errors
        table = pd.DataFrame(coordinates, index, axes).map("{:.5f}".format)
        head = {"date": date, **lines, "dof": network.dof, "variance_factor": f"{factor:.4f}"}
        if precision == "full":
            np.savetxt(folder / f"epoch{number}.cov.txt", factor * covariance, "%.7e")
        elif precision == "sigmas":
            table["sd_up_mm"] = [f"{1000 * v**0.5:.3f}" for v in factor * covariance.diagonal()]
        else:
            head["sigma0"] = f"{factor**0.5:.3f} mm"
            blocks = np.einsum("iaib->abi", covariance.reshape(n, k, n, k)) * 1e6
            for name, values in {
                "Qee": blocks[0, 0],
                "Qnn": blocks[1, 1],
                "Qen": blocks[0, 1],
            }.items():
                table[name] = [f"{value:.4f}" for value in values]
        if (reference := index.str.match(r"R\d|BM")).any():
            table["role"] = np.where(reference, "reference", "object")
        text = "".join(f"# {key}: {value}\n" for key, value in head.items())
        text = f"# Simulated data.\n{text}{table.to_csv(lineterminator=chr(10))}"
        (folder / f"epoch{number}.csv").write_text(text, encoding="utf-8", newline="\n")
    truth = pd.DataFrame(movement_mm.round(2) + 0, index, [f"d_{axis}_mm" for axis in axes])
    truth[movement_mm.any(axis=1)].to_csv(folder / "truth.csv", lineterminator="\n")
