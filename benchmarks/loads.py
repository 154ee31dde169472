"""How well loads explain a series: python -m benchmarks.loads [ICOLD_FOLDER]

Simulated series, and the ICOLD 2022 dam if the folder of its pendulums.csv and loads.csv is given.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from deformon.kinematics.loads import fit_loads, load_terms

YEAR = 365.25


def fit(loads, dates, values, learning):
    """With an offset, and a choice of a line and two yearly harmonics."""
    days = np.asarray((dates - dates[0]) / pd.Timedelta(days=1))
    angles = [2 * np.pi * k * days / YEAR for k in (1, 2) if days[-1] > YEAR]
    cycles = [np.column_stack([np.sin(angle), np.cos(angle)]) for angle in angles]
    terms = load_terms(loads, dates, learning)
    return fit_loads(
        days, values, terms, learning, np.ones((len(days), 1)), [days[:, None]], cycles
    )


def lagged(values, steps):
    return pd.Series(values).ewm(alpha=1 - np.exp(-1 / steps), adjust=False).mean().to_numpy()


def weather(rng, count, steps):
    """An autoregressive series of variance 1."""
    return lagged(rng.standard_normal(count + 500), steps)[500:] * np.sqrt(2 * steps)


def dam(rng, follows=True, every=7):
    """Loads for seven years, and weekly readings of six: dates, values, reversible part, drift."""
    count = 7 * 365
    dates, years = pd.date_range("2015-01-01", periods=count), np.arange(count) / YEAR
    level = 10 * np.sin(2 * np.pi * years + 1) + 6 * lagged(weather(rng, count, 100), 20)
    air = 9 * np.sin(2 * np.pi * years) + 3 * weather(rng, count, 3)
    rain = rng.exponential(10, count) * (rng.random(count) < 0.2)
    loads = pd.DataFrame({"level": 220 + level, "air": air, "rain": rain}, dates)
    reversible = follows * (4e-4 * level + 1e-5 * level**2 - 6e-4 * lagged(air, 15))
    drift = 0.001 * years
    values = reversible + drift + 3e-4 * (rng.standard_normal(count) + weather(rng, count, 30))
    return loads, *(a[365::every] for a in (dates, values, reversible, drift))


def bridge(rng):
    """Hourly temperatures for a month, and readings every two hours that lag them by five."""
    hours = np.arange(720)
    dates = pd.date_range("2024-05-01", periods=720, freq="h")
    air = 15 + 5 * np.sin(2 * np.pi * hours / 24) + 3 * weather(rng, 720, 48)
    reversible = 4e-4 * lagged(air, 5)
    values = reversible + 3e-4 * rng.standard_normal(720)
    return pd.DataFrame({"air": air}, dates), *(
        a[::2] for a in (dates, values, reversible, 0 * air)
    )


def slope(rng):
    """A slope that swells with the rain of the last three weeks, and creeps."""
    loads, dates, values, _, drift = dam(rng, follows=False)
    reversible = 0.002 * lagged(loads["rain"].to_numpy(), 20)[365::7]
    return loads, dates, values + reversible, reversible, drift


def embankment(rng):
    """Three lifts of fill, entered when they change, and 40 levellings of the settlement."""
    entries, heights = [0, 10, 30, 90, 110, 170, 190, 400], [0, 0, 2, 2, 4, 4, 5, 5]
    dates = pd.date_range("2024-01-01", periods=400)
    settlement = -0.03 * lagged(np.interp(np.arange(400), entries, heights), 60)
    values = settlement + 5e-4 * rng.standard_normal(400)
    loads = pd.DataFrame(
        {"fill": np.array(heights, float)}, dates[0] + pd.to_timedelta(entries, "D")
    )
    return loads, *(a[::10] for a in (dates, values, 0 * values, settlement))


def simulations(rng, trials=40):
    print("| Simulated | Loads used | Reversible part | Drift | Later readings in band | Time |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, simulate in {
        "Dam, weekly": dam,
        "Dam, every 90 days": lambda rng: dam(rng, every=90),
        "Dam, daily": lambda rng: dam(rng, every=1),
        "Creep that ignores the loads": lambda rng: dam(rng, follows=False),
        "The same, every 90 days": lambda rng: dam(rng, follows=False, every=90),
        "Slope and rain": slope,
        "Bridge, hourly temperature": bridge,
        "Embankment": embankment,
    }.items():
        rows = []
        for _ in range(trials):
            loads, dates, values, reversible, drift = simulate(rng)
            learning, start = np.arange(len(dates)) < 0.75 * len(dates), time.process_time()
            model = fit(loads, dates, values, learning)
            inside = (values - model.expected) ** 2 < 1.96**2 * model.expected_variance
            errors = np.std(model.reversible - reversible), np.std(model.drift - drift)
            rows.append(
                [bool(model.terms), *errors, inside[~learning].mean(), time.process_time() - start]
            )
        used, first, second, inside, seconds = np.mean(rows, axis=0)
        print(
            f"| {name} | {100 * used:.0f} % | {1000 * first:.2f} mm | {1000 * second:.2f} mm "
            f"| {100 * inside:.0f} % | {1000 * seconds:.0f} ms |"
        )


def icold(folder, point, last_year):
    """The model learnt up to a year, its errors in the next three, and their share in the band."""
    loads = pd.read_csv(folder / "loads.csv", index_col="date", parse_dates=True)
    readings = pd.read_csv(folder / "pendulums.csv", parse_dates=["date"])
    values = readings[readings["point"] == point].groupby("date")["along_mm"].mean() / 1000
    values = values[: str(last_year + 3)]
    learning = values.index.year <= last_year
    model = fit(loads, values.index, values.to_numpy(), learning)
    errors = (values.to_numpy() - model.expected)[~learning]
    drift = (model.drift[-1] - model.drift[0]) / (values.index[-1] - values.index[0]).days * YEAR
    return (
        np.abs(errors).mean(),
        np.mean(errors**2 < 1.96**2 * model.expected_variance[~learning]),
        drift,
    )


if __name__ == "__main__":
    simulations(np.random.default_rng(2027))
    if sys.argv[1:]:
        print("\n| Point | Learnt to | Mean absolute error | In band | Drift a year |")
        print("|---|---|--:|--:|--:|")
        for point in ("CB2", "CB3"):
            for year in (2004, 2005, 2006, 2009):
                error, inside, drift = icold(Path(sys.argv[1]), point, year)
                print(
                    f"| {point} | {year} | {1000 * error:.2f} mm "
                    f"| {100 * inside:.0f} % | {1000 * drift:.2f} mm |"
                )
