"""The figures of a result, and the geometry that they share with the GIS and CAD exports.

`displacements.py`, `time_series.py` and `readings.py` take the numbers from a result. `plan.py`,
`profile.py`, `error_curve.py`, `time_curves.py`, `course.py`, `load_response.py` and
`inverse_velocity.py` each draw one figure on the page that `sheet.py` lays out, and `canvas.py`
saves it. `plots.py` draws them on the user's axes. Reports import from here, never the reverse.
"""
