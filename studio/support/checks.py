"""Saved tests and their runs, which staff can only read."""

from django.contrib import admin

from agents.checks.models import Replay, SavedTest, SavedTestRun
from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site


@admin.register(SavedTest, site=site)
class SavedTestAdmin(ReadOnlyAdmin):
    list_display = ("name", "agent", "contact")
    search_fields = ("name",)
    sortable_by = ()
    related = (Replay,)


@admin.register(SavedTestRun, site=site)
class SavedTestRunAdmin(ReadOnlyAdmin):
    list_display = ("model", "agent", "status", "is_draft", "started_by")
    list_filter = ("status",)
    sortable_by = ()
    related = (Replay,)


@admin.register(Replay, site=site)
class ReplayAdmin(ReadOnlyAdmin):
    list_display = ("position", "test", "passed", "resumes")
    list_filter = ("passed",)
    sortable_by = ()
