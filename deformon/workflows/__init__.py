"""The public analyses: `compare`, `analyse_series` and `study`."""
