from django.http import HttpResponse
from django.urls import path

urlpatterns = [path("ajustes/claves/", lambda request, workspace_id: HttpResponse(status=404), name="api-key-list")]
