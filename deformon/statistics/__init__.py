"""Arrays in, arrays out: the Bayes error, the classical tests and discriminant analysis."""
