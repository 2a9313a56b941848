"""From a user's tables to a model: a fit, an adaptation, a backtest."""
