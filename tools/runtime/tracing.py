from workspaces.background.tracing import current_or_new_request_id

__all__ = ["current_or_new_request_id"]
