"""Imported once by the fork server, so that each of its processes starts with the libraries loaded."""

import gc

import httpx2

import bench.worker  # noqa: F401
import lakatos.workspace  # noqa: F401
from bench.harness import MODELS
from lakatos import strategies
from lakatos.models import backends, catalog
from lakatos.models.keys import Environment
from lakatos.models.spec import ModelFacts

_environment = Environment({"BENCH_API_KEY": "none", "LAKATOS_NO_LOOKUP": "1"})
for _name in MODELS.values():
    _spec = catalog.describe(_name, ModelFacts(key_variable="BENCH_API_KEY"), _environment)
    backends.connect(_spec, _environment, httpx2.AsyncClient(), None, print)
for _name in strategies.BUILT_IN:
    strategies.load(strategies.source_of(_name))
gc.freeze()
