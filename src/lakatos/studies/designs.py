"""The stored designs of studies."""

import sqlalchemy as sa

from lakatos.store import texts
from lakatos.store.tables import Study
from lakatos.studies.calibration import design as calibration
from lakatos.studies.comparison import design as comparison

# Each has `size` jobs, numbered from 1, which `work_on` does. `job_usd` should be free before one starts beside others.
AnyDesign = calibration.Design | comparison.Design

_loaded: dict[str, AnyDesign] = {}


def design_of(conn: sa.Connection, study: Study) -> AnyDesign:
    if study.design not in _loaded:
        kind = calibration.Design if study.kind == "calibration" else comparison.Design
        _loaded[study.design] = kind.model_validate_json(texts.get(conn, study.design))
    return _loaded[study.design]
