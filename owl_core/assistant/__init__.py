"""The optional assistant: the user's own language model, which names proposals and labels rows on request.

Each `plan_…` function sends nothing. Its `Plan` says what would go where, and `Plan.run` sends it.
"""

from owl_core.assistant.endpoint import Assistant
from owl_core.assistant.plans import DEFAULT_CAP, plan_answers, plan_labels, plan_names
from owl_core.assistant.prompts import Naming
from owl_core.assistant.running import Outcome, Plan

__all__ = ["DEFAULT_CAP", "Assistant", "Naming", "Outcome", "Plan", "plan_answers", "plan_labels", "plan_names"]
