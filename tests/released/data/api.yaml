GET /api/v1/agents/: [cursor, limit, q, toolId]
GET /api/v1/agents/ 200: [next, results, 'results[].createdAt', 'results[].id', 'results[].model', 'results[].name',
  'results[].prompt', 'results[].updatedAt']
POST /api/v1/agents/: []
POST /api/v1/agents/ request: [model, name!, prompt]
POST /api/v1/agents/ 201: [createdAt, id, model, name, prompt, updatedAt]
GET /api/v1/agents/{id}/: []
GET /api/v1/agents/{id}/ 200: [createdAt, id, model, name, prompt, updatedAt]
PATCH /api/v1/agents/{id}/: []
PATCH /api/v1/agents/{id}/ request: [model, name, prompt]
PATCH /api/v1/agents/{id}/ 200: [createdAt, id, model, name, prompt, updatedAt]
DELETE /api/v1/agents/{id}/: []
DELETE /api/v1/agents/{id}/ 204: []
GET /api/v1/agents/{id}/diagnostics/: []
GET /api/v1/agents/{id}/diagnostics/ 200: [problems, 'problems[].code', 'problems[].functionName', 'problems[].message',
  'problems[].suggestion']
GET /api/v1/agents/{id}/move/: []
GET /api/v1/agents/{id}/move/ 200: [lostTools, 'lostTools[].functionName', 'lostTools[].isNative', 'lostTools[].name']
POST /api/v1/agents/{id}/move/: []
POST /api/v1/agents/{id}/move/ request: [recreateTools, targetKey!]
POST /api/v1/agents/{id}/move/ 200: [agent, agent.createdAt, agent.id, agent.model, agent.name, agent.prompt, agent.updatedAt,
  lostTools, 'lostTools[].functionName', 'lostTools[].isNative', 'lostTools[].name', notRecreated, workspaceId]
GET /api/v1/agents/{id}/tools/: []
GET /api/v1/agents/{id}/tools/ 200: [tools, 'tools[].description', 'tools[].droppedSettings', 'tools[].enabled',
  'tools[].functionName', 'tools[].id', 'tools[].name', 'tools[].provider', 'tools[].provider=gohighlevel_booking',
  'tools[].provider=tiendanube', 'tools[].settings', 'tools[].settings.bodyFormat', 'tools[].settings.bodyFormat=form',
  'tools[].settings.bodyFormat=json', 'tools[].settings.boundParameters', 'tools[].settings.boundParameters[].name',
  'tools[].settings.boundParameters[].required', 'tools[].settings.boundParameters[].value', 'tools[].settings.credentialId',
  'tools[].settings.endpointUrl', 'tools[].settings.followRedirects', 'tools[].settings.headers', 'tools[].settings.jsonSchema',
  'tools[].settings.maxCallsPerContactPerHour', 'tools[].settings.metadataInBody', 'tools[].settings.method', 'tools[].settings.method=DELETE',
  'tools[].settings.method=GET', 'tools[].settings.method=PATCH', 'tools[].settings.method=POST', 'tools[].settings.method=PUT',
  'tools[].settings.parameters', 'tools[].settings.parameters[].description', 'tools[].settings.parameters[].enum',
  'tools[].settings.parameters[].itemType', 'tools[].settings.parameters[].itemType=boolean', 'tools[].settings.parameters[].itemType=date',
  'tools[].settings.parameters[].itemType=number', 'tools[].settings.parameters[].itemType=object', 'tools[].settings.parameters[].itemType=string',
  'tools[].settings.parameters[].name', 'tools[].settings.parameters[].required', 'tools[].settings.parameters[].type',
  'tools[].settings.parameters[].type=array', 'tools[].settings.parameters[].type=boolean', 'tools[].settings.parameters[].type=date',
  'tools[].settings.parameters[].type=number', 'tools[].settings.parameters[].type=object', 'tools[].settings.parameters[].type=string',
  'tools[].settings.queryParameters', 'tools[].settings.responseFilter', 'tools[].settings.sign', 'tools[].settings.timeoutMs',
  'tools[].type', 'tools[].type=CUSTOM_HTTP', 'tools[].type=NATIVE']
GET /api/v1/connections/: [cursor, limit, provider, provider=gohighlevel_booking, provider=tiendanube]
GET /api/v1/connections/ 200: [next, results, 'results[].accountName', 'results[].allowChatBooking', 'results[].calendarIds',
  'results[].calendars', 'results[].calendars[].id', 'results[].calendars[].name', 'results[].checkedAt', 'results[].createdAt',
  'results[].functionNames', 'results[].id', 'results[].locationId', 'results[].message', 'results[].pendingStep',
  'results[].provider', 'results[].provider=gohighlevel_booking', 'results[].provider=tiendanube', 'results[].state',
  'results[].state=connected', 'results[].state=needs_reconnect', 'results[].state=not_connected', 'results[].state=pending',
  'results[].storeId']
POST /api/v1/connections/: []
POST /api/v1/connections/ request: [accessToken!, allowChatBooking, calendarIds, locationId, provider!, provider=gohighlevel_booking,
  provider=tiendanube, storeId]
POST /api/v1/connections/ 201: [accountName, allowChatBooking, calendarIds, calendars, 'calendars[].id', 'calendars[].name',
  checkedAt, createdAt, functionNames, id, locationId, message, pendingStep, provider, provider=gohighlevel_booking,
  provider=tiendanube, state, state=connected, state=needs_reconnect, state=not_connected, state=pending, storeId]
GET /api/v1/connections/{id}/: []
GET /api/v1/connections/{id}/ 200: [accountName, allowChatBooking, calendarIds, calendars, 'calendars[].id', 'calendars[].name',
  checkedAt, createdAt, functionNames, id, locationId, message, pendingStep, provider, provider=gohighlevel_booking,
  provider=tiendanube, state, state=connected, state=needs_reconnect, state=not_connected, state=pending, storeId]
PATCH /api/v1/connections/{id}/: []
PATCH /api/v1/connections/{id}/ request: [allowChatBooking, calendarIds]
PATCH /api/v1/connections/{id}/ 200: [accountName, allowChatBooking, calendarIds, calendars, 'calendars[].id', 'calendars[].name',
  checkedAt, createdAt, functionNames, id, locationId, message, pendingStep, provider, provider=gohighlevel_booking,
  provider=tiendanube, state, state=connected, state=needs_reconnect, state=not_connected, state=pending, storeId]
DELETE /api/v1/connections/{id}/: []
DELETE /api/v1/connections/{id}/ 204: []
POST /api/v1/connections/{id}/test/: []
POST /api/v1/connections/{id}/test/ 200: [accountName, allowChatBooking, calendarIds, calendars, 'calendars[].id',
  'calendars[].name', checkedAt, createdAt, functionNames, id, locationId, message, pendingStep, provider, provider=gohighlevel_booking,
  provider=tiendanube, state, state=connected, state=needs_reconnect, state=not_connected, state=pending, storeId]
GET /api/v1/contacts/: [createdAfter, createdBefore, cursor, email, instagramUsername, limit, q, whatsappNumber]
GET /api/v1/contacts/ 200: [next, results, 'results[].createdAt', 'results[].email', 'results[].firstName', 'results[].id',
  'results[].instagramUsername', 'results[].lastName', 'results[].phoneNumber', 'results[].properties', 'results[].updatedAt',
  'results[].whatsappNumber']
POST /api/v1/contacts/: []
POST /api/v1/contacts/ request: [email, firstName, instagramUsername, lastName, phoneNumber, properties, whatsappNumber]
POST /api/v1/contacts/ 201: [createdAt, email, firstName, id, instagramUsername, lastName, phoneNumber, properties,
  updatedAt, whatsappNumber]
GET /api/v1/contacts/{id}/: []
GET /api/v1/contacts/{id}/ 200: [createdAt, email, firstName, id, instagramUsername, lastName, phoneNumber, properties,
  updatedAt, whatsappNumber]
PATCH /api/v1/contacts/{id}/: []
PATCH /api/v1/contacts/{id}/ request: [email, firstName, instagramUsername, lastName, phoneNumber, properties, whatsappNumber]
PATCH /api/v1/contacts/{id}/ 200: [createdAt, email, firstName, id, instagramUsername, lastName, phoneNumber, properties,
  updatedAt, whatsappNumber]
DELETE /api/v1/contacts/{id}/: []
DELETE /api/v1/contacts/{id}/ 204: []
POST /api/v1/contacts/find-or-create/: []
POST /api/v1/contacts/find-or-create/ request: [email, firstName, instagramUsername, lastName, phoneNumber, properties,
  whatsappNumber]
POST /api/v1/contacts/find-or-create/ 200: [createdAt, email, firstName, id, instagramUsername, lastName, phoneNumber,
  properties, updatedAt, whatsappNumber]
POST /api/v1/contacts/find-or-create/ 201: [createdAt, email, firstName, id, instagramUsername, lastName, phoneNumber,
  properties, updatedAt, whatsappNumber]
GET /api/v1/conversations/: [agentId, contactId, createdAfter, createdBefore, cursor, isTest, limit]
GET /api/v1/conversations/ 200: [next, results, 'results[].agentId', 'results[].agentName', 'results[].contactId',
  'results[].createdAt', 'results[].id', 'results[].isTest', 'results[].lastMessageAt', 'results[].turnCount']
POST /api/v1/conversations/: []
POST /api/v1/conversations/ request: [agentId!, contactId]
POST /api/v1/conversations/ 201: [agentId, agentName, contactId, createdAt, id, isTest, lastMessageAt, turnCount]
GET /api/v1/conversations/{id}/: []
GET /api/v1/conversations/{id}/ 200: [agentId, agentName, contactId, createdAt, id, isTest, lastMessageAt, turnCount]
DELETE /api/v1/conversations/{id}/: []
DELETE /api/v1/conversations/{id}/ 204: []
GET /api/v1/conversations/{id}/messages/: [author, author=agent, author=customer, cursor, limit, turnId]
GET /api/v1/conversations/{id}/messages/ 200: [next, results, 'results[].author', 'results[].author=agent', 'results[].author=customer',
  'results[].calls', 'results[].calls[].arguments', 'results[].calls[].durationMs', 'results[].calls[].functionName',
  'results[].calls[].id', 'results[].calls[].outcome', 'results[].calls[].outcome=blocked', 'results[].calls[].outcome=connection_error',
  'results[].calls[].outcome=credential_error', 'results[].calls[].outcome=dns_error', 'results[].calls[].outcome=expired',
  'results[].calls[].outcome=filter_error', 'results[].calls[].outcome=http_error', 'results[].calls[].outcome=internal_error',
  'results[].calls[].outcome=invalid_arguments', 'results[].calls[].outcome=missing_contact_data', 'results[].calls[].outcome=queued',
  'results[].calls[].outcome=rate_limited', 'results[].calls[].outcome=sending', 'results[].calls[].outcome=success',
  'results[].calls[].outcome=timeout', 'results[].calls[].outcome=tls_error', 'results[].calls[].outcome=unknown',
  'results[].calls[].outcome=unknown_function', 'results[].calls[].outcome=url_too_long', 'results[].calls[].result',
  'results[].calls[].sent', 'results[].calls[].statusCode', 'results[].createdAt', 'results[].id', 'results[].text',
  'results[].turnId']
POST /api/v1/conversations/{id}/messages/: [wait]
POST /api/v1/conversations/{id}/messages/ request: [externalId, text!]
POST /api/v1/conversations/{id}/messages/ 200: [conversationId, createdAt, error, error.code, error.message, externalId,
  finishedAt, id, reply, sequence, status, status=done, status=failed, status=queued, status=running]
POST /api/v1/conversations/{id}/messages/ 202: [conversationId, createdAt, error, error.code, error.message, externalId,
  finishedAt, id, reply, sequence, status, status=done, status=failed, status=queued, status=running]
GET /api/v1/conversations/{id}/turns/: [cursor, externalId, limit, status, status=done, status=failed, status=queued,
  status=running]
GET /api/v1/conversations/{id}/turns/ 200: [next, results, 'results[].conversationId', 'results[].createdAt', 'results[].error',
  'results[].error.code', 'results[].error.message', 'results[].externalId', 'results[].finishedAt', 'results[].id',
  'results[].reply', 'results[].sequence', 'results[].status', 'results[].status=done', 'results[].status=failed',
  'results[].status=queued', 'results[].status=running']
GET /api/v1/credentials/: [cursor, kind, kind=basic, kind=bearer, kind=header, kind=oauth2, kind=query, limit, name]
GET /api/v1/credentials/ 200: [next, results, 'results[].createdAt', 'results[].hosts', 'results[].id', 'results[].keyName',
  'results[].kind', 'results[].kind=basic', 'results[].kind=bearer', 'results[].kind=header', 'results[].kind=oauth2',
  'results[].kind=query', 'results[].name', 'results[].scope', 'results[].secret', 'results[].tokenUrl', 'results[].updatedAt',
  'results[].username']
POST /api/v1/credentials/: []
POST /api/v1/credentials/ request: [hosts!, keyName, kind!, kind=basic, kind=bearer, kind=header, kind=oauth2, kind=query,
  name!, scope, secret!, tokenUrl, username]
POST /api/v1/credentials/ 201: [createdAt, hosts, id, keyName, kind, kind=basic, kind=bearer, kind=header, kind=oauth2,
  kind=query, name, scope, secret, tokenUrl, updatedAt, username]
GET /api/v1/credentials/{id}/: []
GET /api/v1/credentials/{id}/ 200: [createdAt, hosts, id, keyName, kind, kind=basic, kind=bearer, kind=header, kind=oauth2,
  kind=query, name, scope, secret, tokenUrl, updatedAt, username]
PATCH /api/v1/credentials/{id}/: []
PATCH /api/v1/credentials/{id}/ request: [hosts, keyName, kind, kind=basic, kind=bearer, kind=header, kind=oauth2,
  kind=query, name, scope, secret, tokenUrl, username]
PATCH /api/v1/credentials/{id}/ 200: [createdAt, hosts, id, keyName, kind, kind=basic, kind=bearer, kind=header,
  kind=oauth2, kind=query, name, scope, secret, tokenUrl, updatedAt, username]
DELETE /api/v1/credentials/{id}/: []
DELETE /api/v1/credentials/{id}/ 204: []
GET /api/v1/deliveries/{id}/: []
GET /api/v1/deliveries/{id}/ 200: [actionId, attemptCount, attempts, 'attempts[].createdAt', 'attempts[].durationMs',
  'attempts[].host', 'attempts[].number', 'attempts[].outcome', 'attempts[].outcome=blocked', 'attempts[].outcome=connection',
  'attempts[].outcome=dns', 'attempts[].outcome=gone', 'attempts[].outcome=http_error', 'attempts[].outcome=interrupted',
  'attempts[].outcome=redirect', 'attempts[].outcome=sending', 'attempts[].outcome=success', 'attempts[].outcome=timeout',
  'attempts[].outcome=tls', 'attempts[].outcome=unreadable_secret', 'attempts[].response', 'attempts[].statusCode',
  body, contactId, createdAt, id, nextAttemptAt, status, status=cancelled, status=delivered, status=failed, status=pending,
  status=sending, webhookId]
POST /api/v1/deliveries/{id}/resend/: []
POST /api/v1/deliveries/{id}/resend/ 202: [actionId, attemptCount, contactId, createdAt, id, nextAttemptAt, status,
  status=cancelled, status=delivered, status=failed, status=pending, status=sending, webhookId]
GET /api/v1/property-actions/: [codename, cursor, enabled, limit]
GET /api/v1/property-actions/ 200: [next, results, 'results[].codename', 'results[].createdAt', 'results[].enabled',
  'results[].headers', 'results[].id', 'results[].name', 'results[].updatedAt', 'results[].url', 'results[].whenValue']
POST /api/v1/property-actions/: []
POST /api/v1/property-actions/ request: [codename!, enabled, headers, name!, url!, whenValue]
POST /api/v1/property-actions/ 201: [codename, createdAt, enabled, headers, id, name, updatedAt, url, whenValue]
GET /api/v1/property-actions/{id}/: []
GET /api/v1/property-actions/{id}/ 200: [codename, createdAt, enabled, headers, id, name, updatedAt, url, whenValue]
PATCH /api/v1/property-actions/{id}/: []
PATCH /api/v1/property-actions/{id}/ request: [codename, enabled, headers, name, url, whenValue]
PATCH /api/v1/property-actions/{id}/ 200: [codename, createdAt, enabled, headers, id, name, updatedAt, url, whenValue]
DELETE /api/v1/property-actions/{id}/: []
DELETE /api/v1/property-actions/{id}/ 204: []
GET /api/v1/property-actions/{id}/deliveries/: [contactId, createdAfter, createdBefore, cursor, limit, status, status=cancelled,
  status=delivered, status=failed, status=pending, status=sending]
GET /api/v1/property-actions/{id}/deliveries/ 200: [next, results, 'results[].actionId', 'results[].attemptCount',
  'results[].contactId', 'results[].createdAt', 'results[].id', 'results[].nextAttemptAt', 'results[].status', 'results[].status=cancelled',
  'results[].status=delivered', 'results[].status=failed', 'results[].status=pending', 'results[].status=sending',
  'results[].webhookId']
POST /api/v1/property-actions/{id}/signing-secret/: []
POST /api/v1/property-actions/{id}/signing-secret/ 200: [secret]
GET /api/v1/property-definitions/: [codename, cursor, limit, type, type=boolean, type=date, type=number, type=text]
GET /api/v1/property-definitions/ 200: [next, results, 'results[].codename', 'results[].createdAt', 'results[].id',
  'results[].label', 'results[].type', 'results[].type=boolean', 'results[].type=date', 'results[].type=number',
  'results[].type=text']
POST /api/v1/property-definitions/: []
POST /api/v1/property-definitions/ request: [codename!, label!, type, type=boolean, type=date, type=number, type=text]
POST /api/v1/property-definitions/ 201: [codename, createdAt, id, label, type, type=boolean, type=date, type=number,
  type=text]
GET /api/v1/property-definitions/{id}/: []
GET /api/v1/property-definitions/{id}/ 200: [codename, createdAt, id, label, type, type=boolean, type=date, type=number,
  type=text]
PATCH /api/v1/property-definitions/{id}/: []
PATCH /api/v1/property-definitions/{id}/ request: [codename, label, type, type=boolean, type=date, type=number,
  type=text]
PATCH /api/v1/property-definitions/{id}/ 200: [codename, createdAt, id, label, type, type=boolean, type=date, type=number,
  type=text]
DELETE /api/v1/property-definitions/{id}/: []
DELETE /api/v1/property-definitions/{id}/ 204: []
GET /api/v1/tool-calls/: [agentId, contactId, conversationId, createdAfter, createdBefore, cursor, functionName,
  limit, outcome, outcome=blocked, outcome=connection_error, outcome=credential_error, outcome=dns_error, outcome=expired,
  outcome=filter_error, outcome=http_error, outcome=internal_error, outcome=invalid_arguments, outcome=missing_contact_data,
  outcome=queued, outcome=rate_limited, outcome=sending, outcome=success, outcome=timeout, outcome=tls_error, outcome=unknown,
  outcome=unknown_function, outcome=url_too_long, source, source=api, source=chat, source=test, source=test_chat,
  toolId]
GET /api/v1/tool-calls/ 200: [next, results, 'results[].agentId', 'results[].arguments', 'results[].contactId',
  'results[].conversationId', 'results[].createdAt', 'results[].durationMs', 'results[].functionName', 'results[].id',
  'results[].method', 'results[].outcome', 'results[].outcome=blocked', 'results[].outcome=connection_error', 'results[].outcome=credential_error',
  'results[].outcome=dns_error', 'results[].outcome=expired', 'results[].outcome=filter_error', 'results[].outcome=http_error',
  'results[].outcome=internal_error', 'results[].outcome=invalid_arguments', 'results[].outcome=missing_contact_data',
  'results[].outcome=queued', 'results[].outcome=rate_limited', 'results[].outcome=sending', 'results[].outcome=success',
  'results[].outcome=timeout', 'results[].outcome=tls_error', 'results[].outcome=unknown', 'results[].outcome=unknown_function',
  'results[].outcome=url_too_long', 'results[].result', 'results[].sent', 'results[].source', 'results[].source=api',
  'results[].source=chat', 'results[].source=test', 'results[].source=test_chat', 'results[].statusCode', 'results[].toolId',
  'results[].turnId', 'results[].url']
GET /api/v1/tool-calls/{id}/: []
GET /api/v1/tool-calls/{id}/ 200: [agentId, arguments, contactId, conversationId, createdAt, durationMs, functionName,
  id, method, outcome, outcome=blocked, outcome=connection_error, outcome=credential_error, outcome=dns_error, outcome=expired,
  outcome=filter_error, outcome=http_error, outcome=internal_error, outcome=invalid_arguments, outcome=missing_contact_data,
  outcome=queued, outcome=rate_limited, outcome=sending, outcome=success, outcome=timeout, outcome=tls_error, outcome=unknown,
  outcome=unknown_function, outcome=url_too_long, requestBody, requestHeaders, responseBody, result, sent, source,
  source=api, source=chat, source=test, source=test_chat, statusCode, toolId, turnId, url]
GET /api/v1/tools/: [agentId, cursor, enabled, functionName, limit, q]
GET /api/v1/tools/ 200: [next, results, 'results[].agentIds', 'results[].createdAt', 'results[].description', 'results[].droppedSettings',
  'results[].enabled', 'results[].functionName', 'results[].id', 'results[].name', 'results[].settings', 'results[].settings.bodyFormat',
  'results[].settings.bodyFormat=form', 'results[].settings.bodyFormat=json', 'results[].settings.boundParameters',
  'results[].settings.boundParameters[].name', 'results[].settings.boundParameters[].required', 'results[].settings.boundParameters[].value',
  'results[].settings.credentialId', 'results[].settings.endpointUrl', 'results[].settings.followRedirects', 'results[].settings.headers',
  'results[].settings.jsonSchema', 'results[].settings.maxCallsPerContactPerHour', 'results[].settings.metadataInBody',
  'results[].settings.method', 'results[].settings.method=DELETE', 'results[].settings.method=GET', 'results[].settings.method=PATCH',
  'results[].settings.method=POST', 'results[].settings.method=PUT', 'results[].settings.parameters', 'results[].settings.parameters[].description',
  'results[].settings.parameters[].enum', 'results[].settings.parameters[].itemType', 'results[].settings.parameters[].itemType=boolean',
  'results[].settings.parameters[].itemType=date', 'results[].settings.parameters[].itemType=number', 'results[].settings.parameters[].itemType=object',
  'results[].settings.parameters[].itemType=string', 'results[].settings.parameters[].name', 'results[].settings.parameters[].required',
  'results[].settings.parameters[].type', 'results[].settings.parameters[].type=array', 'results[].settings.parameters[].type=boolean',
  'results[].settings.parameters[].type=date', 'results[].settings.parameters[].type=number', 'results[].settings.parameters[].type=object',
  'results[].settings.parameters[].type=string', 'results[].settings.queryParameters', 'results[].settings.responseFilter',
  'results[].settings.sign', 'results[].settings.timeoutMs', 'results[].type', 'results[].type=CUSTOM_HTTP', 'results[].updatedAt']
POST /api/v1/tools/: []
POST /api/v1/tools/ request: [agentIds, description!, enabled, functionName!, name!, settings!, settings.bodyFormat,
  settings.bodyFormat=form, settings.bodyFormat=json, settings.boundParameters, 'settings.boundParameters[].name',
  'settings.boundParameters[].required', 'settings.boundParameters[].value', settings.credentialId, settings.endpointUrl,
  settings.followRedirects, settings.headers, settings.jsonSchema, settings.maxCallsPerContactPerHour, settings.metadataInBody,
  settings.method, settings.method=DELETE, settings.method=GET, settings.method=PATCH, settings.method=POST, settings.method=PUT,
  settings.parameters, 'settings.parameters[].description', 'settings.parameters[].enum', 'settings.parameters[].itemType',
  'settings.parameters[].itemType=boolean', 'settings.parameters[].itemType=date', 'settings.parameters[].itemType=number',
  'settings.parameters[].itemType=object', 'settings.parameters[].itemType=string', 'settings.parameters[].name',
  'settings.parameters[].required', 'settings.parameters[].type', 'settings.parameters[].type=array', 'settings.parameters[].type=boolean',
  'settings.parameters[].type=date', 'settings.parameters[].type=number', 'settings.parameters[].type=object', 'settings.parameters[].type=string',
  settings.queryParameters, settings.responseFilter, settings.sign, settings.timeoutMs, type, type=CUSTOM_HTTP]
POST /api/v1/tools/ 201: [agentIds, createdAt, description, droppedSettings, enabled, functionName, id, name, settings,
  settings.bodyFormat, settings.bodyFormat=form, settings.bodyFormat=json, settings.boundParameters, 'settings.boundParameters[].name',
  'settings.boundParameters[].required', 'settings.boundParameters[].value', settings.credentialId, settings.endpointUrl,
  settings.followRedirects, settings.headers, settings.jsonSchema, settings.maxCallsPerContactPerHour, settings.metadataInBody,
  settings.method, settings.method=DELETE, settings.method=GET, settings.method=PATCH, settings.method=POST, settings.method=PUT,
  settings.parameters, 'settings.parameters[].description', 'settings.parameters[].enum', 'settings.parameters[].itemType',
  'settings.parameters[].itemType=boolean', 'settings.parameters[].itemType=date', 'settings.parameters[].itemType=number',
  'settings.parameters[].itemType=object', 'settings.parameters[].itemType=string', 'settings.parameters[].name',
  'settings.parameters[].required', 'settings.parameters[].type', 'settings.parameters[].type=array', 'settings.parameters[].type=boolean',
  'settings.parameters[].type=date', 'settings.parameters[].type=number', 'settings.parameters[].type=object', 'settings.parameters[].type=string',
  settings.queryParameters, settings.responseFilter, settings.sign, settings.timeoutMs, type, type=CUSTOM_HTTP,
  updatedAt]
GET /api/v1/tools/{id}/: []
GET /api/v1/tools/{id}/ 200: [agentIds, createdAt, description, droppedSettings, enabled, functionName, id, name,
  settings, settings.bodyFormat, settings.bodyFormat=form, settings.bodyFormat=json, settings.boundParameters, 'settings.boundParameters[].name',
  'settings.boundParameters[].required', 'settings.boundParameters[].value', settings.credentialId, settings.endpointUrl,
  settings.followRedirects, settings.headers, settings.jsonSchema, settings.maxCallsPerContactPerHour, settings.metadataInBody,
  settings.method, settings.method=DELETE, settings.method=GET, settings.method=PATCH, settings.method=POST, settings.method=PUT,
  settings.parameters, 'settings.parameters[].description', 'settings.parameters[].enum', 'settings.parameters[].itemType',
  'settings.parameters[].itemType=boolean', 'settings.parameters[].itemType=date', 'settings.parameters[].itemType=number',
  'settings.parameters[].itemType=object', 'settings.parameters[].itemType=string', 'settings.parameters[].name',
  'settings.parameters[].required', 'settings.parameters[].type', 'settings.parameters[].type=array', 'settings.parameters[].type=boolean',
  'settings.parameters[].type=date', 'settings.parameters[].type=number', 'settings.parameters[].type=object', 'settings.parameters[].type=string',
  settings.queryParameters, settings.responseFilter, settings.sign, settings.timeoutMs, type, type=CUSTOM_HTTP,
  updatedAt]
PATCH /api/v1/tools/{id}/: []
PATCH /api/v1/tools/{id}/ request: [agentIds, description, enabled, functionName, name, settings, settings.bodyFormat,
  settings.bodyFormat=form, settings.bodyFormat=json, settings.boundParameters, 'settings.boundParameters[].name',
  'settings.boundParameters[].required', 'settings.boundParameters[].value', settings.credentialId, settings.endpointUrl,
  settings.followRedirects, settings.headers, settings.jsonSchema, settings.maxCallsPerContactPerHour, settings.metadataInBody,
  settings.method, settings.method=DELETE, settings.method=GET, settings.method=PATCH, settings.method=POST, settings.method=PUT,
  settings.parameters, 'settings.parameters[].description', 'settings.parameters[].enum', 'settings.parameters[].itemType',
  'settings.parameters[].itemType=boolean', 'settings.parameters[].itemType=date', 'settings.parameters[].itemType=number',
  'settings.parameters[].itemType=object', 'settings.parameters[].itemType=string', 'settings.parameters[].name',
  'settings.parameters[].required', 'settings.parameters[].type', 'settings.parameters[].type=array', 'settings.parameters[].type=boolean',
  'settings.parameters[].type=date', 'settings.parameters[].type=number', 'settings.parameters[].type=object', 'settings.parameters[].type=string',
  settings.queryParameters, settings.responseFilter, settings.sign, settings.timeoutMs, type, type=CUSTOM_HTTP]
PATCH /api/v1/tools/{id}/ 200: [agentIds, createdAt, description, droppedSettings, enabled, functionName, id, name,
  settings, settings.bodyFormat, settings.bodyFormat=form, settings.bodyFormat=json, settings.boundParameters, 'settings.boundParameters[].name',
  'settings.boundParameters[].required', 'settings.boundParameters[].value', settings.credentialId, settings.endpointUrl,
  settings.followRedirects, settings.headers, settings.jsonSchema, settings.maxCallsPerContactPerHour, settings.metadataInBody,
  settings.method, settings.method=DELETE, settings.method=GET, settings.method=PATCH, settings.method=POST, settings.method=PUT,
  settings.parameters, 'settings.parameters[].description', 'settings.parameters[].enum', 'settings.parameters[].itemType',
  'settings.parameters[].itemType=boolean', 'settings.parameters[].itemType=date', 'settings.parameters[].itemType=number',
  'settings.parameters[].itemType=object', 'settings.parameters[].itemType=string', 'settings.parameters[].name',
  'settings.parameters[].required', 'settings.parameters[].type', 'settings.parameters[].type=array', 'settings.parameters[].type=boolean',
  'settings.parameters[].type=date', 'settings.parameters[].type=number', 'settings.parameters[].type=object', 'settings.parameters[].type=string',
  settings.queryParameters, settings.responseFilter, settings.sign, settings.timeoutMs, type, type=CUSTOM_HTTP,
  updatedAt]
DELETE /api/v1/tools/{id}/: []
DELETE /api/v1/tools/{id}/ 204: []
POST /api/v1/tools/{id}/run/: []
POST /api/v1/tools/{id}/run/ request: [arguments, contactId]
POST /api/v1/tools/{id}/run/ 200: [durationMs, id, outcome, outcome=blocked, outcome=connection_error, outcome=credential_error,
  outcome=dns_error, outcome=expired, outcome=filter_error, outcome=http_error, outcome=internal_error, outcome=invalid_arguments,
  outcome=missing_contact_data, outcome=queued, outcome=rate_limited, outcome=sending, outcome=success, outcome=timeout,
  outcome=tls_error, outcome=unknown, outcome=unknown_function, outcome=url_too_long, result, sent, statusCode]
POST /api/v1/tools/{id}/signing-secret/: []
POST /api/v1/tools/{id}/signing-secret/ 200: [secret]
POST /api/v1/tools/import/: []
POST /api/v1/tools/import/ request: [baseUrl, format!, format=curl, format=openapi, text!]
POST /api/v1/tools/import/ 200: [advice, 'advice[].credential', 'advice[].functionName', 'advice[].notes', drafts,
  'drafts[].agentIds', 'drafts[].description', 'drafts[].enabled', 'drafts[].functionName', 'drafts[].name', 'drafts[].settings',
  'drafts[].settings.bodyFormat', 'drafts[].settings.bodyFormat=form', 'drafts[].settings.bodyFormat=json', 'drafts[].settings.boundParameters',
  'drafts[].settings.boundParameters[].name', 'drafts[].settings.boundParameters[].required', 'drafts[].settings.boundParameters[].value',
  'drafts[].settings.credentialId', 'drafts[].settings.endpointUrl', 'drafts[].settings.followRedirects', 'drafts[].settings.headers',
  'drafts[].settings.jsonSchema', 'drafts[].settings.maxCallsPerContactPerHour', 'drafts[].settings.metadataInBody',
  'drafts[].settings.method', 'drafts[].settings.method=DELETE', 'drafts[].settings.method=GET', 'drafts[].settings.method=PATCH',
  'drafts[].settings.method=POST', 'drafts[].settings.method=PUT', 'drafts[].settings.parameters', 'drafts[].settings.parameters[].description',
  'drafts[].settings.parameters[].enum', 'drafts[].settings.parameters[].itemType', 'drafts[].settings.parameters[].itemType=boolean',
  'drafts[].settings.parameters[].itemType=date', 'drafts[].settings.parameters[].itemType=number', 'drafts[].settings.parameters[].itemType=object',
  'drafts[].settings.parameters[].itemType=string', 'drafts[].settings.parameters[].name', 'drafts[].settings.parameters[].required',
  'drafts[].settings.parameters[].type', 'drafts[].settings.parameters[].type=array', 'drafts[].settings.parameters[].type=boolean',
  'drafts[].settings.parameters[].type=date', 'drafts[].settings.parameters[].type=number', 'drafts[].settings.parameters[].type=object',
  'drafts[].settings.parameters[].type=string', 'drafts[].settings.queryParameters', 'drafts[].settings.responseFilter',
  'drafts[].settings.sign', 'drafts[].settings.timeoutMs', 'drafts[].type', 'drafts[].type=CUSTOM_HTTP', skipped,
  'skipped[].name', 'skipped[].reason']
GET /api/v1/turns/{id}/: [wait]
GET /api/v1/turns/{id}/ 200: [conversationId, createdAt, error, error.code, error.message, externalId, finishedAt,
  id, reply, sequence, status, status=done, status=failed, status=queued, status=running]
GET /api/v1/turns/{id}/ 202: [conversationId, createdAt, error, error.code, error.message, externalId, finishedAt,
  id, reply, sequence, status, status=done, status=failed, status=queued, status=running]
