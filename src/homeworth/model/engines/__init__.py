"""The kinds of model, each behind `model.engine.Engine`."""
