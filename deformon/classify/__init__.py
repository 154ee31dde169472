"""Discriminant analysis: to which class a point belongs, going by labelled past campaigns."""
