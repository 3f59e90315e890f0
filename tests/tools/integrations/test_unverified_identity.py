import pytest

from agents.diagnostics import diagnose
from tests.support.builders import make_agent


@pytest.mark.parametrize(("field", "is_flagged"), [("phoneNumber", True), ("email", True), ("firstName", False)])
def test_booking_by_a_phone_or_email_that_the_customer_dictates_is_flagged(workspace, clinic, field, is_flagged):
    problems = diagnose(make_agent(workspace, writes_contact=[field]))

    flagged = [problem.function_name for problem in problems if problem.code == "unverified_identity"]
    assert flagged == (["ghl_book_appointment"] if is_flagged else [])
