"""The figures, drawn once for every format."""
