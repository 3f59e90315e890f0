from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("studio.api.urls")),
    path("admin/", include("studio.support.urls")),
    path("", include("studio.web.urls")),
]
