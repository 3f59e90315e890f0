"""The four booking functions, as the model sees them."""

from django.utils.translation import gettext as _

from tools.integrations.function import NativeFunction
from tools.integrations.gohighlevel import appointments
from tools.integrations.gohighlevel.account import chosen_calendars
from tools.integrations.gohighlevel.availability import DEFAULT_DAYS, check_availability
from tools.integrations.limits import MAX_AVAILABILITY_DAYS, MAX_NOTES_CHARS
from tools.integrations.models import Connection

FUNCTION_NAMES = CHECK, BOOK, CANCEL, RESCHEDULE = (
    "ghl_check_availability",
    "ghl_book_appointment",
    "ghl_cancel_appointment",
    "ghl_reschedule_appointment",
)


def functions(connection: Connection) -> list[NativeFunction]:
    calendars = chosen_calendars(connection)
    if not (connection.allow_chat_booking and calendars):
        return []
    zone = connection.details["timeZone"]
    listed = "; ".join(f"{key} is {name}" for key, name in calendars.items())
    calendar = _text(f"The calendar to use: {listed}.") | {"enum": list(calendars)}
    calendar_if_several = ["calendarId"] if len(calendars) > 1 else []
    start = _text(f"A free slot exactly as {CHECK} gave it, or a local time in {zone} as YYYY-MM-DDTHH:MM.")
    appointment = _text("An id from an earlier result. Leave it out if you have none; never ask the customer for it.")
    last_day = (
        f"Last day, as YYYY-MM-DD. A call covers {DEFAULT_DAYS} days by default, {MAX_AVAILABILITY_DAYS} at most."
    )
    return [
        NativeFunction(
            connection,
            CHECK,
            _("Consultar disponibilidad"),
            f"Lists the free appointment times of the business, in {zone}. Call it before offering any time.",
            parameters={
                "startDate": _text("First day, as YYYY-MM-DD. Today by default."),
                "endDate": _text(last_day),
                "calendarId": calendar,
            },
            required=calendar_if_several,
            run=check_availability,
        ),
        NativeFunction(
            connection,
            BOOK,
            _("Agendar cita"),
            "Books an appointment for the customer in this chat, once they have agreed to a time. Who they are is "
            "already known: do not ask for a phone or e-mail. If it times out, call it again with the same arguments: "
            "it first checks whether the booking went through.",
            parameters={
                "startTime": start,
                "calendarId": calendar,
                "notes": _text("The reason for the visit, if the customer gave one.") | {"maxLength": MAX_NOTES_CHARS},
            },
            required=["startTime", *calendar_if_several],
            run=appointments.book,
            writes=True,
        ),
        NativeFunction(
            connection,
            CANCEL,
            _("Cancelar cita"),
            "Cancels an upcoming appointment of the customer in this chat. Call it only when they ask to cancel. "
            "Without appointmentId it cancels their only appointment, or returns several to choose from.",
            parameters={"appointmentId": appointment},
            required=[],
            run=appointments.cancel,
            writes=True,
        ),
        NativeFunction(
            connection,
            RESCHEDULE,
            _("Reprogramar cita"),
            "Moves an upcoming appointment of the customer in this chat to newStartTime. Without appointmentId it "
            "moves their only appointment, or returns several to choose from. Without newStartTime it changes nothing "
            "and lists their upcoming appointments: use that when they ask what they have booked.",
            parameters={"newStartTime": start, "appointmentId": appointment},
            required=[],
            run=appointments.reschedule,
            writes=True,
        ),
    ]


def _text(description: str) -> dict[str, object]:
    return {"type": "string", "description": description}
