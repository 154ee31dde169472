"""Errors of the forecasts on simulated series: python -m benchmarks.forecasts [--tuning]

The methods' constants were set on the seed of --tuning. The manual's figures use the other.
"""

import sys
import time

import numpy as np

from deformon.kinematics.failure import forecast_failure
from deformon.kinematics.final_settlement import final_settlement, last_load_change

TUNING_SEED, REPORTING_SEED = 1, 2027
FINAL = 0.1
"""The simulated final settlement in metres."""


def consolidation(time_factor):
    """Terzaghi's degree of consolidation, by its series."""
    m = np.pi * (np.arange(200) + 0.5)
    return 1 - (2 / m**2 * np.exp(-(m**2) * time_factor[..., None])).sum(axis=-1)


def under_construction(t, end=0.4, rate=2.0):
    """The exponential response to a load that grows evenly until `end`."""
    lag = np.exp(-rate * (t - end).clip(0)) - np.exp(-rate * t)
    return (np.minimum(t, end) - lag / rate) / end


def with_creep(t):
    """Consolidation and logarithmic creep, as shares of their sum at ten times the period."""
    return 0.85 * (1 - np.exp(-1.8 * t)) + 0.15 * np.log1p(3 * t) / np.log(31)


# The share of the final settlement at time t, where the last reading is at t = 1.
COURSES = {
    "exponential": lambda t: 1 - 0.25**t,
    "hyperbolic": lambda t: 3 * t / (1 + 3 * t),
    "Terzaghi": lambda t: consolidation(0.477 * t),
    "secondary creep": with_creep,
    "construction": under_construction,
    "second lift": lambda t: 0.5 * (2 - np.exp(-4 * t) - np.exp(-4 * (t - 0.5).clip(0))),
    "logarithmic": lambda t: 0.3 * np.log1p(10 * t),
    "linear": lambda t: 0.75 * t,
}


def correlation(count, neighbours):
    return neighbours ** np.abs(np.subtract.outer(np.arange(count), np.arange(count)))


def settlements(
    rng, course, count=400, epochs=30, sigma=0.0005, *,
    uneven=False, late=0.0, lasting=0.0, known=True, optimism=1.0,
):  # fmt: skip
    """Days, values and weight of series that settle by FINAL from a height of 5 m."""
    t = np.linspace(0, 1, epochs)
    if uneven:
        t = np.append(
            0, np.cumsum(np.linspace(1, 5, epochs - 1) * rng.uniform(0.5, 1.5, epochs - 1))
        )
    t = late + (1 - late) * t / t[-1]
    covariance = sigma**2 * correlation(epochs, lasting)
    errors = rng.standard_normal((count, epochs)) @ np.linalg.cholesky(covariance).T
    weight = np.linalg.inv(covariance if known else sigma**2 * np.eye(epochs)) * optimism**2
    values = 5 - FINAL * COURSES[course](t) + errors
    return np.tile(600 * t, (count, 1)), values, np.tile(weight, (count, 1, 1))


def forecast_settlements(days, values, weight):
    """As without a table of loads: the last change of load is found from the readings."""
    start = last_load_change(days, values, weight)
    return final_settlement(days - start[:, None], values, weight)


def settlement_table(rng):
    conditions = {
        "30 epochs": {},
        "24 epochs": {"epochs": 24},
        "8 epochs": {"epochs": 8},
        "errors of 0.2 mm": {"sigma": 0.0002},
        "errors of 1 mm": {"sigma": 0.001},
        "errors of 2 mm": {"sigma": 0.002},
        "uneven dates": {"uneven": True},
        "first fifth not observed": {"late": 0.2},
        "AR(1) of 0.7, known": {"lasting": 0.7},
        "AR(1) of 0.7, taken as white": {"lasting": 0.7, "known": False},
        "errors 3 times as stated": {"optimism": 3},
    }
    rows = [(c, name, o) for name, o in conditions.items() for c in ("exponential", "hyperbolic")]
    rows += [(course, "30 epochs", {}) for course in list(COURSES)[2:]]
    print(
        "| Course | Readings | Given | Median error | Covered | Width "
        "| Hyperbola | Asaoka | Three points |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for course, name, options in rows:
        result = forecast_settlements(*settlements(rng, course, 300, **options))
        given, truth = np.isfinite(result.estimate), 5 - FINAL
        cells = [given.mean()]
        if course not in ("logarithmic", "linear") and given.any():
            cells += [
                np.nanmedian(np.abs(result.estimate - truth)) / FINAL,
                ((result.low <= truth) & (truth <= result.high))[given].mean(),
                np.nanmedian(result.high - result.low) / FINAL,
            ]
            classical = (result.hyperbola, result.asaoka, result.three_point)
            cells += [np.nanmedian(np.abs(value - truth)) / FINAL for value in classical]
        texts = [f"{100 * cell:.{int(cell < 0.1)}f} %" for cell in cells] + [""] * (7 - len(cells))
        print(f"| {course} | {name} | {' | '.join(texts)} |", flush=True)
    for epochs in (30, 80):
        days, values, weight = settlements(rng, "hyperbolic", 1000, epochs)
        for function in (last_load_change, final_settlement):
            start = time.process_time()
            function(days, values, weight)
            seconds = time.process_time() - start
            print(f"\n{function.__name__}, 1,000 series of {epochs}: {seconds:.2f} s", end="")
    print("\n")


def voight(days, alpha, onset=50.0, failure=110.0, velocity=0.002):
    """Steady creep, in metres a day, that follows Voight's law from the onset."""
    left, power = (failure - np.maximum(days, onset)) / (failure - onset), 1 - 1 / (alpha - 1)
    since = -np.log(left) if alpha == 2 else (1 - left**power) / power
    return velocity * (np.minimum(days, onset) + (failure - onset) * since)


def reading_errors(rng, days, sigma, correlation_days):
    errors = rng.standard_normal(len(days))
    if correlation_days:
        phi = np.exp(-(days[1] - days[0]) / correlation_days)
        for i in range(1, len(days)):
            errors[i] = phi * errors[i - 1] + np.sqrt(1 - phi**2) * errors[i]
    return sigma * errors


def failure_table(rng, trials=100):
    print("| Readings | Errors | α | Dated | Median error | Bias | Covered | Width | Onset error |")
    print("|--:|---|---|--:|--:|--:|--:|--:|--:|")
    mixed = (1.7, 2.2)
    rows = [(n, 0.001, lasting, mixed) for n in (10, 30, 200, 5000) for lasting in (0, 10)]
    rows += [(200, 0.005, 0, mixed), (200, 0.005, 10, mixed)]
    rows += [(200, 0.001, 0, (alpha, alpha)) for alpha in (1.7, 2, 2.2)]
    for count, sigma, lasting, alphas in rows:
        days, found = np.linspace(0, 100, count), []
        for _ in range(trials):
            values = voight(days, rng.uniform(*alphas)) + reading_errors(rng, days, sigma, lasting)
            result = forecast_failure(days, values, sigma)
            if result and np.isfinite(result.day):
                found.append([result.day, result.earliest, result.latest, result.onset])
        day, earliest, latest, onset = np.reshape(found, (-1, 4)).T
        print(
            f"| {count:,} | {1000 * sigma:g} mm, {'correlated' if lasting else 'white'} "
            f"| {' to '.join(f'{alpha:g}' for alpha in sorted(set(alphas)))} "
            f"| {100 * len(day) / trials:.0f} % | {np.median(np.abs(day - 110)):.1f} d "
            f"| {np.median(day - 110):+.1f} d "
            f"| {100 * np.mean((earliest <= 110) & (latest >= 110)):.0f} % "
            f"| {np.median(latest - earliest):.1f} d | {np.median(np.abs(onset - 50)):.0f} d |",
            flush=True,
        )
    print("\n| Steady creep, with | Onset given | Dated |\n|---|--:|--:|")
    days = np.linspace(0, 100, 200)
    for name, errors in {
        "white errors": lambda: reading_errors(rng, days, 0.001, 0),
        "correlated errors": lambda: reading_errors(rng, days, 0.001, 10),
        "correlated errors 3 times as stated": lambda: reading_errors(rng, days, 0.003, 10),
        "a random walk of 1 mm a reading": lambda: reading_errors(rng, days, 0.001, 0).cumsum(),
        "a step of 30 mm in the last 10 readings": lambda: (
            reading_errors(rng, days, 0.001, 0) + 0.03 * (days >= days[-rng.integers(1, 11)])
        ),
    }.items():
        results = [forecast_failure(days, 0.002 * days + errors(), 0.001) for _ in range(trials)]
        dated = [np.isfinite(result.day) for result in results if result]
        print(f"| {name} | {100 * len(dated) / trials:.0f} % | {100 * sum(dated) / trials:.0f} % |")


if __name__ == "__main__":
    seed = TUNING_SEED if "--tuning" in sys.argv else REPORTING_SEED
    settlement_table(np.random.default_rng(seed))
    failure_table(np.random.default_rng(seed))
