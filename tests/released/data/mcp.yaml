list_agents: [cursor, limit, q, toolId]
list_agent_tools: [agentId!]
diagnose_agent: [agentId!]
list_tools: [agentId, cursor, enabled, functionName, limit, q]
get_tool: [toolId!]
update_tool: [description, enabled, functionName, name, settings, settings.bodyFormat, settings.bodyFormat=form,
  settings.bodyFormat=json, settings.boundParameters, 'settings.boundParameters[].name', 'settings.boundParameters[].required',
  'settings.boundParameters[].value', settings.credentialId, settings.endpointUrl, settings.followRedirects, settings.headers,
  settings.jsonSchema, settings.maxCallsPerContactPerHour, settings.metadataInBody, settings.method, settings.method=DELETE,
  settings.method=GET, settings.method=PATCH, settings.method=POST, settings.method=PUT, settings.parameters, 'settings.parameters[].description',
  'settings.parameters[].enum', 'settings.parameters[].itemType', 'settings.parameters[].itemType=boolean', 'settings.parameters[].itemType=date',
  'settings.parameters[].itemType=number', 'settings.parameters[].itemType=object', 'settings.parameters[].itemType=string',
  'settings.parameters[].name', 'settings.parameters[].required', 'settings.parameters[].type', 'settings.parameters[].type=array',
  'settings.parameters[].type=boolean', 'settings.parameters[].type=date', 'settings.parameters[].type=number',
  'settings.parameters[].type=object', 'settings.parameters[].type=string', settings.queryParameters, settings.responseFilter,
  settings.sign, settings.timeoutMs, toolId!]
list_tool_calls: [agentId, contactId, conversationId, createdAfter, createdBefore, cursor, functionName, limit,
  outcome, outcome=blocked, outcome=connection_error, outcome=credential_error, outcome=dns_error, outcome=expired,
  outcome=filter_error, outcome=http_error, outcome=internal_error, outcome=invalid_arguments, outcome=missing_contact_data,
  outcome=queued, outcome=rate_limited, outcome=sending, outcome=success, outcome=timeout, outcome=tls_error, outcome=unknown,
  outcome=unknown_function, outcome=url_too_long, source, source=api, source=chat, source=test, source=test_chat,
  toolId]
get_tool_call: [callId!]
list_contacts: [createdAfter, createdBefore, cursor, email, instagramUsername, limit, q, whatsappNumber]
send_test_message: [agentId!, contactId, conversationId, text!, waitSeconds]
get_turn: [turnId!, waitSeconds]
create_connect_link: [provider!, provider=gohighlevel_booking, provider=tiendanube]
get_connection_status: [provider!, provider=gohighlevel_booking, provider=tiendanube]
