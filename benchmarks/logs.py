"""How often a series is wrong on logs with real kinds of error: python -m benchmarks.logs

All logs are simulated, with 12 points and a stated standard deviation of 1 mm. A creep is given to
one point; its velocity is 6 times the standard deviation that the true covariance gives a line.
"""

import argparse
import datetime as dt

import numpy as np
from scipy import linalg

from deformon import Epoch, analyse_series

POINTS, SIGMA = 12, 0.001
TUNING_SEED, REPORTING_SEED = 1, 2031


def flicker(count):
    """The covariance of power-law noise of index -1 (Hosking's filter), with unit innovations."""
    taps = np.cumprod(np.r_[1, 1 - 0.5 / np.arange(1, count)])
    root = np.tril(linalg.toeplitz(taps))
    return root @ root.T


def autoregressive(count, correlation):
    return linalg.toeplitz(correlation ** np.arange(count))


def walk(count):
    """A random walk that reaches a standard deviation of 2."""
    return np.minimum.outer(*[np.arange(1, count + 1)] * 2) * 4 / count


def with_outliers(rng, errors):
    return errors + 20 * rng.choice([-1, 0, 1], errors.shape, p=[0.005, 0.99, 0.005])


def heavy_tailed(rng, errors):
    return errors / np.sqrt(rng.chisquare(3, errors.shape[:2]))[..., None]


def unequal(rng, errors):
    """But for the point that is given the creep."""
    return errors * np.exp(0.5 * rng.standard_normal(POINTS) * (np.arange(POINTS) != 10))[:, None]


def shared(rng, errors):
    """Half of the variance is the same at all points."""
    return (errors + errors[:, -1:]) / np.sqrt(2 + 2 * (np.arange(POINTS) == POINTS - 1))[:, None]


# The covariance in time, and what is then done to the errors.
TARGETS = {
    "White, as stated": (np.eye, None),
    "Twice as large": (lambda n: 4 * np.eye(n), None),
    "AR(1) of 0.6": (lambda n: autoregressive(n, 0.6), None),
    "AR(1) of 0.9": (lambda n: autoregressive(n, 0.9), None),
    "Flicker": (lambda n: flicker(n) / 2, None),
    "1 % outliers of 20 sigma": (np.eye, with_outliers),
}
OTHERS = {
    "Half as large": (lambda n: np.eye(n) / 4, None),
    "White and flicker": (lambda n: np.eye(n) + flicker(n) / 4, None),
    "White and random walk": (lambda n: np.eye(n) + walk(n), None),
    "Student's t, 3 degrees": (np.eye, heavy_tailed),
    "Each point its own size": (np.eye, unequal),
    "AR(1) of 0.6, half shared": (lambda n: autoregressive(n, 0.6), shared),
    "Flicker, half shared": (lambda n: flicker(n) / 2, shared),
}


def trial(kind, count, axes, logs, seed, *, stated=True, **options):
    """The share of still logs with an alarm; of creeps found; of 95 % intervals that cover the
    velocity; and their median width over the ideal one."""
    (covariance, spoil), rng, days = (
        kind,
        np.random.default_rng([seed, count, axes]),
        np.arange(count),
    )
    root = np.linalg.cholesky(covariance(count))
    design = linalg.solve_triangular(root, np.vander(days, 2), lower=True)
    ideal = np.linalg.inv(design.T @ design)[0, 0] ** 0.5 * SIGMA
    positions = rng.uniform(0, 300, (POINTS, axes))
    first = Epoch([f"P{i}" for i in range(POINTS)], positions, sigmas=SIGMA if stated else None)

    def analysed(offsets):
        dates = (dt.datetime(2026, 1, 1) + dt.timedelta(days=day) for day in range(count))
        epochs = [
            first.unchecked_copy(coordinates=positions + own, date=date)
            for own, date in zip(offsets, dates, strict=True)
        ]
        return analyse_series(epochs, **options).points

    alarms, found, covered, widths = [], [], [], []
    for index in range(logs):
        errors = np.tensordot(root, rng.standard_normal((count, POINTS, axes)), 1)
        offsets = SIGMA * (spoil(rng, errors) if spoil else errors)
        points = analysed(offsets)
        rates, sigmas = (
            points.filter(regex=f"^{x}velocity_.*_day").to_numpy() for x in ("", "sd_")
        )
        alarms.append((points["verdict"] == "unstable").any())
        covered.append(np.mean(np.abs(rates) < 1.96 * sigmas))
        widths.append(np.median(sigmas) / 1000 / ideal)
        if index % 2:
            offsets[:, -2, 0] += 6 * ideal * days
            found.append(analysed(offsets)["verdict"].iloc[-2] == "unstable")
    return np.mean(alarms), np.mean(found), np.mean(covered), np.median(widths)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["targets", "others", "variants", "long"])
    parser.add_argument("--logs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=REPORTING_SEED)
    parser.add_argument("--epochs", type=int, nargs="+", default=[200, 24, 8])
    given = parser.parse_args()

    def row(name, kind, count, axes=1, logs=given.logs, **options):
        *shares, width = trial(kind, count, axes, logs, given.seed, **options)
        cells = " | ".join(f"{100 * share:.1f} %" for share in shares)
        print(f"| {name} | {count} | {cells} | {width:.2f} |", flush=True)

    print("| Errors | Epochs | Alarms | Creep found | Covered | Width |\n|---|--:|--:|--:|--:|--:|")
    for part, kinds in (("targets", TARGETS), ("others", OTHERS)):
        for count in given.epochs * (part in given.parts):
            for name, kind in kinds.items():
                row(name, kind, count, logs=given.logs // (1 + (part == "others")))
    for name in ("AR(1) of 0.9", "1 % outliers of 20 sigma") * ("variants" in given.parts):
        half = {"kind": TARGETS[name], "count": 200, "logs": given.logs // 4}
        row(f"{name}, 3D", axes=3, **half)
        row(f"{name}, four reference points", reference="P0,P1,P2,P3", **half)
        row(f"{name}, no stated precision", stated=False, **half)
    if "long" in given.parts:
        row("Flicker", TARGETS["Flicker"], 2000, logs=given.logs // 4)
        row("White and flicker", OTHERS["White and flicker"], 2000, logs=given.logs // 4)


if __name__ == "__main__":
    main()
