"""What an analysis returns: tables, summary, notes, and the covariance behind them."""
