from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import TemplateView

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", include("studio.api.urls")),
    path("admin/", include("studio.support.urls")),
    path("", include("studio.public.urls")),
    path("", include("studio.web.urls")),
]
if not settings.CAN_SEND_RESET_LINKS:
    _no_mail = TemplateView.as_view(template_name="account/password_reset_unavailable.html")
    urlpatterns.insert(0, path("cuenta/recuperar/", _no_mail))
