"""Using a table column that exists only at evaluation time. docs/new-variables.md describes the method."""

from owl_core.variables._incorporate import incorporate
from owl_core.variables._result import Incorporation
from owl_core.variables._study import Study, study
from owl_core.variables._verdict import Verdict

__all__ = ["Incorporation", "Study", "Verdict", "incorporate", "study"]
