"""`inspect`, `fit` and `backtest`."""
