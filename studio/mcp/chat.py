from agents.conversations.models import Conversation, Turn
from agents.conversations.services import conversation_start, message_post, turn_wait
from agents.conversations.transcripts import transcript
from studio.access.callers import Caller
from studio.errors import Json, not_found
from studio.mcp.agents import AgentArguments, agent_of
from studio.mcp.operations import operation, page
from studio.serializers import strict
from studio.serializers.base import Serializer, referenced
from studio.serializers.contacts import ContactFilters, ContactSerializer
from studio.serializers.conversations import MessageCallSerializer, MessageField, TurnSerializer, WaitField
from studio.serializers.lists import list_query
from workspaces.contacts.models import Contact
from workspaces.scoping import writing_in

# Many clients give up on an operation after a minute.
DEFAULT_WAIT_SECONDS = 50
_WAIT_HELP = f"How long to wait for the reply. Defaults to {DEFAULT_WAIT_SECONDS}."


class MessageArguments(AgentArguments):
    text = MessageField()
    contact_id = strict.UUIDField(
        required=False, help_text="The customer to speak as. Without one, {{contact.*}} placeholders are empty."
    )
    conversation_id = strict.UUIDField(
        required=False, help_text="An earlier test chat to continue. Leave it out to start a new one."
    )
    wait_seconds = WaitField(help_text=_WAIT_HELP)


class TurnArguments(Serializer):
    turn_id = strict.UUIDField(help_text="The `id` from send_test_message.")
    wait_seconds = WaitField(help_text=_WAIT_HELP)


@operation(list_query(ContactFilters), writes=False)
def list_contacts(caller: Caller, values: Json) -> Json:
    """Search the workspace's contacts, to choose the contactId that a test chat speaks as."""
    return page(caller, values, Contact.objects.all(), ContactFilters, ContactSerializer)


@operation(MessageArguments, writes=True)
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


@operation(TurnArguments, writes=False)
def get_turn(caller: Caller, values: Json) -> Json:
    """Wait for a message that send_test_message left unfinished, and get its `reply` and `calls`. Sends nothing."""
    return _waited(Turn.objects.get(pk=values["turn_id"]), values)


def _test_chat(caller: Caller, values: Json) -> Conversation:
    agent = agent_of(values)
    contact = referenced(Contact, values["contact_id"], "contact_id") if "contact_id" in values else None
    if "conversation_id" not in values:
        return conversation_start(agent=agent, contact=contact, is_test=True, actor=caller.actor)
    chats = Conversation.objects.filter(pk=values["conversation_id"], agent=agent, is_test=True)
    if chat := (chats.filter(contact=contact) if contact else chats).first():
        return chat
    raise not_found("No test chat has that id, agent and contact. Leave conversationId out to start one.")


def _waited(turn: Turn, values: Json) -> Json:
    [entry] = transcript([turn_wait(turn, values.get("wait_seconds", DEFAULT_WAIT_SECONDS))])
    return {**TurnSerializer(entry.turn).data, "calls": MessageCallSerializer(entry.calls, many=True).data}
