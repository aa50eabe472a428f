"""Using a table column that exists only at evaluation time. docs/new-variables.md describes the method."""

from owl_core.variables._conventions import Dates, Decimal
from owl_core.variables._example import Example
from owl_core.variables._guess import guess_target
from owl_core.variables._incorporate import incorporate
from owl_core.variables._output import results_summary, results_table
from owl_core.variables._result import Incorporation, Method
from owl_core.variables._study import Study, study
from owl_core.variables._surrogate import SurrogateKind
from owl_core.variables._target import Task
from owl_core.variables._verdict import Verdict

__all__ = [
    "Dates",
    "Decimal",
    "Example",
    "Incorporation",
    "Method",
    "Study",
    "SurrogateKind",
    "Task",
    "Verdict",
    "guess_target",
    "incorporate",
    "results_summary",
    "results_table",
    "study",
]
