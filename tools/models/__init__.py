from tools.models.call import Outcome, Source, ToolCall
from tools.models.credential import Credential, CredentialKind
from tools.models.tool import Tool, ToolType

__all__ = ["Credential", "CredentialKind", "Outcome", "Source", "Tool", "ToolCall", "ToolType"]
