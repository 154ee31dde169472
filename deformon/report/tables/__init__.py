"""Each table of a result, built once for the terminal and for every document.

A builder makes a `ReportTable` of all the rows that it is given. The terminal chooses its few rows
beforehand, and must start quickly, so nothing here may import matplotlib.
"""
