"""The names of the axes, and of the parameters of a datum."""

LOCAL_AXES = ("east", "north", "up")
BARE_AXES = ("x", "y", "up")
"""For a file that does not say which of x and y is north."""
GEOCENTRIC_AXES = ("geocentric_x", "geocentric_y", "geocentric_z")
GEOGRAPHIC_AXES = ("longitude", "latitude", "up")
"""Degrees, with the covariance in m² along each point's east, north and up."""
AXIS_SYSTEMS = (LOCAL_AXES, BARE_AXES, GEOCENTRIC_AXES, GEOGRAPHIC_AXES)

DATUM_PARAMETERS = ("shift_east", "shift_north", "shift_up", "rotation", "tilts", "scale")
"""What a free network may leave open. With bare axes, x counts as east and y as north."""
