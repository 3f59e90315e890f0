from django.dispatch import Signal

# Sent inside the write's transaction with `contact`, `actor` and `changes`, a dict of codename to (old, new).
# An empty value is None, and a new contact's values count as changes from None.
contact_changed = Signal()
