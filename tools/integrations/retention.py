"""What the booking tools keep about customers, under a workspace's retention period."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from tools.integrations.models import Booking, Customer


def expired_bookings_and_customers(cutoff: datetime) -> list[QuerySet[Any]]:
    """In the order to delete them. A booking ages from its appointment: until then it says who may change it."""
    has_bookings = Exists(Booking.objects.filter(customer=OuterRef("pk")))
    return [
        Booking.objects.filter(starts_at__lt=cutoff),
        Customer.objects.filter(~has_bookings, created_at__lt=cutoff).exclude(busy_until__gt=timezone.now()),
    ]
