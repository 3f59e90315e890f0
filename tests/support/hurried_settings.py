"""The product's own schedule, with every job due each second."""

from studio.settings import *  # noqa: F403
from studio.settings import CELERY_BEAT_SCHEDULE

CELERY_BEAT_SCHEDULE = {name: {**job, "schedule": 1} for name, job in CELERY_BEAT_SCHEDULE.items()}
