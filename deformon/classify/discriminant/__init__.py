"""Discriminant analysis: the general case of the stability rule, for any classes and features."""

from deformon.classify.discriminant.model import Discriminant

__all__ = ["Discriminant"]
