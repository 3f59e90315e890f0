from django.urls import include, path

MODULES = ["meta_webhooks", "web_chat", "web_chat_messages"]

urlpatterns = [path("", include(f"studio.public.{module}")) for module in MODULES]
