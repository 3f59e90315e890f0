from django.http import HttpResponse
from django.urls import path

urlpatterns = [path("contactos/acciones/", lambda request, workspace_id: HttpResponse(status=404), name="action-list")]
