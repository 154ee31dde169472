"""The vocabulary of a survey: an epoch, its covariance, axes and units; notes and errors."""
