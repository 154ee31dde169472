"""A campaign: T epochs of one network, matched mark by mark, with one stochastic model.

Shapes in docstrings use T epochs, m marks, n points, k axes and p datum parameters. A point is
one mark, or a chain of marks if it was destroyed and set again.
"""
