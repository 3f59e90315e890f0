from django.urls import include, path

MODULES: list[str] = []

urlpatterns = [path("", include(f"studio.public.{module}")) for module in MODULES]
