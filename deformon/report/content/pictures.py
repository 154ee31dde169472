"""Which figures a set of displacements gets."""

from functools import partial

import numpy as np

from deformon.report.content.model import Picture
from deformon.report.content.wording import Wording
from deformon.report.figures import site
from deformon.report.figures.drawing import Drawing
from deformon.report.figures.error_curve import draw_error_curve
from deformon.report.figures.plan import draw_plan
from deformon.report.figures.profile import draw_profile
from deformon.report.movements import Movements


def movement_pictures(movements: Movements, say: Wording) -> list[Picture]:
    """The map where there is a plan, and a profile for each axis that the map does not show."""
    pictures, others, tested = [], movements.axes, bool(movements.blocks.any())
    if (on_plan := movements.on_plan).any():
        mapped, others = movements.select(on_plan), movements.axes[2:]
        absent = movements.points.index[~on_plan].tolist()
        missing = say("not_on_map", points=absent) if absent else ""
        core = site.core(mapped.places)
        draw = partial(draw_plan, movements=mapped, lang=say.lang, north_up=core is not None)
        pictures.append(
            Picture(
                "map",
                say.joined([say("map_caption"), say("ellipse_caption") * tested, missing]),
                Drawing(draw),
            )
        )
        if core is not None:
            draw = partial(draw_plan, movements=mapped.select(core), lang=say.lang)
            pictures.append(Picture("map", say("detail_caption"), Drawing(draw)))
    for axis in others:
        if (known := ~np.isnan(movements.along(axis))).any():
            draw = partial(
                draw_profile, movements=movements.select(known), axis=axis, lang=say.lang
            )
            key = "heights_caption" if axis == "up" else "profile_caption"
            pictures.append(Picture("profile", say(key, axis=say(f"axis.{axis}")), Drawing(draw)))
    return pictures


def error_pictures(movements: Movements, error_rate: float, say: Wording) -> list[Picture]:
    tested = movements.select(movements.points["mahalanobis"].notna().to_numpy())
    draw = partial(draw_error_curve, movements=tested, error_rate=error_rate, lang=say.lang)
    return [Picture("error", say("error_caption"), Drawing(draw))] if len(tested) else []
