from agents.conversations.models import Conversation, Turn
from agents.conversations.services import conversation_start, message_post, turn_wait
from agents.conversations.transcripts import transcript
from studio.access.callers import Caller
from studio.errors import not_found
from studio.mcp.agents import AGENT_ID, agent_of
from studio.mcp.operations import operation
from studio.shapes.calls import message_call
from studio.shapes.contacts import CONTACTS
from studio.shapes.inputs import as_id, as_seconds, referenced
from studio.shapes.schema import Json, identifier
from studio.shapes.turns import MAX_WAIT_SECONDS, MESSAGE_TEXT, TURN
from workspaces.contacts.models import Contact
from workspaces.scoping import writing_in

# Many clients give up on an operation after a minute.
DEFAULT_WAIT_SECONDS = 50

_WAIT = as_seconds(f"How long to wait for the reply. Defaults to {DEFAULT_WAIT_SECONDS}.", MAX_WAIT_SECONDS)


@operation(CONTACTS.input.properties, writes=False)
def list_contacts(caller: Caller, values: Json) -> Json:
    """Search the workspace's contacts, to choose the contactId that a test chat speaks as."""
    return CONTACTS.page(Contact.objects.all(), values, caller.workspace)


@operation(
    {
        "agentId": AGENT_ID,
        "text": MESSAGE_TEXT,
        "contactId": as_id(identifier("The customer to speak as. Without one, {{contact.*}} placeholders are empty.")),
        "conversationId": as_id(identifier("An earlier test chat to continue. Leave it out to start a new one.")),
        "waitSeconds": _WAIT,
    },
    ["agentId", "text"],
    writes=True,
)
def send_test_message(caller: Caller, values: Json) -> Json:
    """Send an agent a message as a customer in a test chat, and get its `reply` and the `calls` that it made. The
    calls are real: they reach the business's endpoints and can book or cancel things. If `status` is `queued` or
    `running`, use get_turn and do not send the message again. An agent on the `simulator` model understands only
    lines such as /function_name {"argument": "value"}."""
    # One transaction, so that a refused message leaves no empty chat behind.
    with writing_in(caller.workspace.pk):
        conversation = _test_chat(caller, values)
        turn = message_post(conversation=conversation, text=values.get("text", ""), actor=caller.actor)
    return _waited(turn, values)


@operation(
    {"turnId": as_id(identifier("The `id` from send_test_message.")), "waitSeconds": _WAIT}, ["turnId"], writes=False
)
def get_turn(caller: Caller, values: Json) -> Json:
    """Wait for a message that send_test_message left unfinished, and get its `reply` and `calls`. Sends nothing."""
    return _waited(Turn.objects.get(pk=values["turn_id"]), values)


def _test_chat(caller: Caller, values: Json) -> Conversation:
    agent = agent_of(values)
    contact = referenced(Contact, values["contact_id"], "contactId") if "contact_id" in values else None
    if "conversation_id" not in values:
        return conversation_start(agent=agent, contact=contact, is_test=True, actor=caller.actor)
    chats = Conversation.objects.filter(pk=values["conversation_id"], agent=agent, is_test=True)
    if chat := (chats.filter(contact=contact) if contact else chats).first():
        return chat
    raise not_found("No test chat has that id, agent and contact. Leave conversationId out to start one.")


def _waited(turn: Turn, values: Json) -> Json:
    [entry] = transcript([turn_wait(turn, values.get("wait_seconds", DEFAULT_WAIT_SECONDS))])
    calls = [message_call(call) for call in entry.calls]
    return {**TURN.of(entry.turn), "calls": calls}
