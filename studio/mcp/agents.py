"""Agents, and test chats with them."""

from agents.conversations.models import Conversation, Turn
from agents.conversations.services import conversation_start, message_post
from agents.conversations.transcripts import transcript
from agents.models import Agent
from studio.access.callers import Caller
from studio.access.waiting import wait_if_room
from studio.errors import Json, not_found
from studio.mcp.operations import operation, page
from studio.serializers import strict
from studio.serializers.agents import AgentFilters, AgentSerializer, AgentToolsSerializer, DiagnosticsSerializer
from studio.serializers.base import Serializer, referenced
from studio.serializers.contacts import ContactFilters, ContactSerializer
from studio.serializers.conversations import ButtonField, MessageCallSerializer, MessageField, TurnSerializer, WaitField
from studio.serializers.lists import list_query
from workspaces.contacts.models import Contact
from workspaces.scoping import writing_in

# Many clients give up on an operation after a minute.
DEFAULT_WAIT_SECONDS = 50
_WAIT_HELP = f"How long to wait for the reply. Defaults to {DEFAULT_WAIT_SECONDS}."


class AgentArguments(Serializer):
    agent_id = strict.UUIDField(help_text="An agent's id, from list_agents.")


class MessageArguments(AgentArguments):
    text = MessageField()
    confirmation = ButtonField()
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


def agent_in(values: Json) -> Agent:
    if agent := Agent.objects.filter(pk=values["agent_id"]).first():
        return agent
    raise not_found("This workspace has no agent with that id. list_agents shows the ones it has.")


@operation(list_query(AgentFilters), writes=False)
def list_agents(caller: Caller, values: Json) -> Json:
    """List the workspace's chat agents with their ids, prompts and models, and the contact data that each may read
    and save. Start here to find an agentId."""
    return page(caller, values, Agent.objects.all(), AgentFilters, AgentSerializer)


@operation(AgentArguments, writes=False)
def list_agent_tools(caller: Caller, values: Json) -> Json:
    """List the tools that an agent has, each with `enabled`, its `functionName` and its settings. The agent can call
    only those with `enabled: true`, under exactly that function name. A custom tool missing here is not linked to the
    agent, which is done in Studio. Tools of type NATIVE come from the workspace's integrations. To prove that a tool
    works, follow with send_test_message."""
    return AgentToolsSerializer(agent_in(values), context={"can_write": caller.can_write}).data


@operation(AgentArguments, writes=False)
def diagnose_agent(caller: Caller, values: Json) -> Json:
    """Find why an agent would not call a tool, or invents its result: the prompt names a function that is misspelt,
    not linked, disabled or not connected; a tool is never mentioned, keeps failing or lost a setting; there is no
    usable model. Each problem has a `code`, a Spanish `message` and sometimes a `suggestion`. Sends nothing."""
    return DiagnosticsSerializer(agent_in(values)).data


@operation(list_query(ContactFilters), writes=False)
def list_contacts(caller: Caller, values: Json) -> Json:
    """Search the workspace's contacts, to choose the contactId that a test chat speaks as."""
    return page(caller, values, Contact.objects.all(), ContactFilters, ContactSerializer)


@operation(MessageArguments, writes=True)
def send_test_message(caller: Caller, values: Json) -> Json:
    """Send an agent a message as a customer in a test chat, and get its `reply` and the `calls` that it made. The
    calls are real: they reach the business's endpoints and can book or cancel things. If `status` is `queued` or
    `running`, use get_turn and do not send the message again. An agent on the `simulator` model understands only
    lines such as /function_name {"argument": "value"}. A turn with a `confirmation` has asked the customer before
    sending a call: a yes in the next message really sends it."""
    # One transaction, so that a refused message leaves no empty chat behind.
    with writing_in(caller.workspace.pk):
        conversation = _test_chat(caller, values)
        turn = message_post(
            conversation=conversation,
            text=values.get("text", ""),
            button=values.get("confirmation"),
            actor=caller.actor,
        )
    return _waited(turn, values)


@operation(TurnArguments, writes=False)
def get_turn(caller: Caller, values: Json) -> Json:
    """Wait for a message that send_test_message left unfinished, and get its `reply` and `calls`. Sends nothing."""
    return _waited(Turn.objects.get(pk=values["turn_id"]), values)


def _test_chat(caller: Caller, values: Json) -> Conversation:
    agent = agent_in(values)
    contact = referenced(Contact, values["contact_id"], "contact_id") if "contact_id" in values else None
    if "conversation_id" not in values:
        return conversation_start(agent=agent, contact=contact, is_test=True, actor=caller.actor)
    chats = Conversation.objects.filter(pk=values["conversation_id"], agent=agent, is_test=True)
    if chat := (chats.filter(contact=contact) if contact else chats).first():
        return chat
    raise not_found("No test chat has that id, agent and contact. Leave conversationId out to start one.")


def _waited(turn: Turn, values: Json) -> Json:
    [entry] = transcript([wait_if_room(turn, values.get("wait_seconds", DEFAULT_WAIT_SECONDS))])
    return {**TurnSerializer(entry.turn).data, "calls": MessageCallSerializer(entry.calls, many=True).data}
