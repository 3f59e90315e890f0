from django.http import HttpResponse
from django.urls import path

urlpatterns = [path("herramientas/credenciales/", lambda request, workspace_id: HttpResponse(status=404), name="credential-list")]
