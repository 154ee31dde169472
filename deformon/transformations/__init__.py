"""The geometry of a datum: the similarity transformation, and Baarda's S-transformation."""
