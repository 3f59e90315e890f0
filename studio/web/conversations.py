from django.http import HttpResponse
from django.urls import path

urlpatterns = [path("conversaciones/", lambda request, workspace_id: HttpResponse(status=404), name="conversation-list")]
