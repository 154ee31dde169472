"""Arrays in, arrays out: the Bayes error, linear models and the classical tests."""
