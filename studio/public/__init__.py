"""The door for strangers: customers, and the services that carry their messages. Nobody signs in here."""
