from django.http import HttpResponse
from django.urls import path

urlpatterns = [path("herramientas/", lambda request, workspace_id: HttpResponse(status=404), name="tool-list")]
