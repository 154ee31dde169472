"""Which figures a report gets, and their captions."""

import numpy as np

from deformon.plot import site
from deformon.plot.displacements import DisplacementField
from deformon.plot.drawing import Drawing
from deformon.plot.error_curve import draw_error_curve
from deformon.plot.plan import draw_plan
from deformon.plot.profile import draw_profile
from deformon.plot.time_curves import draw_time_curves
from deformon.plot.time_series import curves_by_quantity
from deformon.report.content.model import Block, Heading, Picture
from deformon.report.wording import Wording
from deformon.results.series import Series

_MOST_FIGURES = 4  # of one quantity's time curves


def movement_pictures(field: DisplacementField, say: Wording) -> list[Picture]:
    """The map where there is a plan, and a profile for each axis that the map does not show."""
    pictures, others, tested = [], field.axes, bool(field.covariances.any())
    if (on_plan := field.on_plan).any():
        mapped, others = field.select(on_plan), field.axes[2:]
        absent = field.points.index[~on_plan].tolist()
        missing = say("not_on_map", points=absent) if absent else ""
        core = site.core(mapped.places)
        caption = say.joined([say("map_caption"), say("ellipse_caption") * tested, missing])
        drawing = Drawing(draw_plan, mapped, say.lang, core is not None)
        pictures.append(Picture("map", caption, drawing))
        if core is not None:
            drawing = Drawing(draw_plan, mapped.select(core), say.lang, False)
            pictures.append(Picture("map", say("detail_caption"), drawing))
    for axis in others:
        if (known := ~np.isnan(field.along(axis))).any():
            drawing = Drawing(draw_profile, field.select(known), axis, say.lang)
            key = {"up": "heights_caption", "along": "along_caption"}.get(axis, "profile_caption")
            pictures.append(Picture("profile", say(key, axis=say(f"axis.{axis}")), drawing))
    return pictures


def curve_pictures(result: Series, say: Wording) -> list[Picture]:
    """The time curves of each quantity. Points that share their limits share a figure."""
    pictures = []
    for figures in curves_by_quantity(result, say.lang):
        for number, curves in enumerate(figures[:_MOST_FIGURES], 1):
            key = "curves_limits_caption" if curves.limits else "curves_caption"
            caption = [say(key, title=curves.title)]
            if len(figures) > 1:
                caption.append(say("curves_of", points=curves.names))
            if number == _MOST_FIGURES < len(figures):
                caption.append(say("curves_not_drawn", count=len(figures) - number))
            drawing = Drawing(draw_time_curves, curves, say.lang)
            pictures.append(Picture("curves", say.joined(caption), drawing))
    return pictures


def error_section(field: DisplacementField, error_rate: float, say: Wording) -> list[Block]:
    """The curve of the Bayes error, with the points that were tested."""
    tested = field.select(field.points["mahalanobis"].notna().to_numpy())
    drawing = Drawing(draw_error_curve, tested, error_rate, say.lang)
    pictures = [Picture("error", say("error_caption"), drawing)] * bool(len(tested))
    return [Heading(say("error_rate")), *pictures]
