"""Support vector regression that shares its work across folds and settings, and scales to large tables."""

from homeworth.model.svr.fitting import cross_fit_svr, fit_svr
from homeworth.model.svr.machine import Svr
from homeworth.model.svr.settings import SvrGrid, SvrSettings
from homeworth.model.svr.tuning import Tuned, nested_svr, tune_svr

__all__ = ["Svr", "SvrGrid", "SvrSettings", "Tuned", "cross_fit_svr", "fit_svr", "nested_svr", "tune_svr"]
