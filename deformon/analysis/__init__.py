"""From epochs to results: the difference, the datum, and which points moved."""
