from django.urls import include, path

MODULES = ["meta_webhooks"]

urlpatterns = [path("", include(f"studio.public.{module}")) for module in MODULES]
