"""Models of a point's movement in time, each a design matrix, and their tests."""
