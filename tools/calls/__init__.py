"""The one call path. Chat, Probar and the API all go through `call.call`."""
