from django.http import HttpResponse
from django.urls import include, path
from kombu.exceptions import OperationalError

from tests.runtime.probe import tasks


def queue(request, name):
    try:
        for _ in range(int(request.GET.get("times", 1))):
            getattr(tasks, name).delay()
    except OperationalError:
        return HttpResponse(status=503)
    return HttpResponse()


urlpatterns = [path("queue/<name>", queue), path("", include("studio.urls"))]
