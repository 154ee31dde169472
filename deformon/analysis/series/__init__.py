"""Many epochs: changes, rates and trends in one datum."""

from deformon.analysis.series.result import Series

__all__ = ["Series"]
