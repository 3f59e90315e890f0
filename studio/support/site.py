"""The admin site itself: who gets in, and the scope its pages run in."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.contrib.auth import views as auth_views
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from workspaces.models import Workspace
from workspaces.scoping import across_workspaces


class _Autocomplete(AutocompleteJsonView):
    def serialize_result(self, obj: Any, to_field_name: str) -> dict[str, str]:
        text = f"{obj} {obj.short_id}" if isinstance(obj, Workspace) else str(obj)
        return {"id": str(getattr(obj, to_field_name)), "text": text}


class SupportSite(admin.AdminSite):
    site_header = site_title = _("Soporte de Puente Studio")
    index_title = _("Todos los espacios de trabajo")
    # With some thirty models it would only take room from the tables.
    enable_nav_sidebar = False

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def unscoped(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            with across_workspaces():
                response = view(request, *args, **kwargs)
                # Templates run queries too, and Django would render this one after the block had ended.
                return response.render() if isinstance(response, SimpleTemplateResponse) else response

        return super().admin_view(unscoped, cacheable)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Workspaces first: nearly every case starts at one."""
        return sorted(super().get_app_list(request, app_label), key=lambda app: app["app_label"] != "workspaces")

    def autocomplete_view(self, request: HttpRequest) -> Any:
        return _Autocomplete.as_view(admin_site=self)(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Passwords are checked only by Studio's pages, which limit attempts."""
        if not request.user.is_authenticated:
            return auth_views.redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise PermissionDenied
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")


site = SupportSite()
site.disable_action("delete_selected")
