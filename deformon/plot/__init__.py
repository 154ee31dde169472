"""The figures of a result, and the geometry that they share with the GIS and CAD exports.

`displacements.py` and `time_series.py` take the numbers from a result. `plan.py`, `profile.py`,
`error_curve.py` and `time_curves.py` each draw one figure on the page that `sheet.py` lays out, and
`canvas.py` saves it. Reports import from here, and never the other way round.
"""
