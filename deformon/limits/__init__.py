"""Check a result against the engineering limits of a project file."""
