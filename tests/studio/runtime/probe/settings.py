from studio.settings import *  # noqa: F403
from studio.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.studio.runtime.probe"]
ROOT_URLCONF = "tests.studio.runtime.probe.urls"
CELERY_BEAT_SCHEDULE = {"tick": {"task": "probe.tick", "schedule": 0.2}}
