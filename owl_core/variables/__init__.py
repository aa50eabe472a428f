"""Using a table column that exists only at evaluation time. See docs/new-variables.md."""

from owl_core.utils.types import Dates
from owl_core.variables.columns import Decimal, from_file
from owl_core.variables.example import Example
from owl_core.variables.incorporation import Incorporation, Method, incorporate, results_summary, results_table
from owl_core.variables.learners import SurrogateKind
from owl_core.variables.paper_study import Study, study
from owl_core.variables.problem import signs_of_swap
from owl_core.variables.target import Task, guess_target
from owl_core.variables.verdict import Verdict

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
    "from_file",
    "guess_target",
    "incorporate",
    "results_summary",
    "results_table",
    "signs_of_swap",
    "study",
]
