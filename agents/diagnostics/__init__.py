"""Why an agent would not call a tool, found before a customer finds it."""

from agents.diagnostics.checks import diagnose
from agents.diagnostics.fixes import apply_fix
from agents.diagnostics.problems import Problem
from agents.diagnostics.suggestions import suggest

__all__ = ["Problem", "apply_fix", "diagnose", "suggest"]
