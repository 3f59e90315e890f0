service: Cal.com
title: Horarios libres y reserva
icon: calendar
summary: Dos herramientas. Con una el agente ofrece los horarios libres, y con la otra reserva el que elige el cliente.
notes:
  - Los horarios se dan en la zona horaria que tiene hoy este espacio de trabajo.
  - Si el evento requiere tu confirmación, la reserva queda pendiente hasta que la apruebes.
address:
  label: Dirección de la API
  default: https://api.cal.com
questions:
  event_type:
    label: Número del tipo de evento
    type: integer
    example: "123456"
    help: Abre el evento en Cal.com. Es el número que sigue a /event-types/ en la barra del navegador.
    pattern: '(?:\S*/event-types/)?([0-9]{1,12})(?:[/?#]\S*)?'
credential:
  help: Crea una clave en Cal.com → Configuración → Desarrollador → Claves de API.
  values: {kind: bearer}
  asks:
    secret: {label: Clave de API}
tools:
  - name: Horarios de Cal.com
    function_name: ver_horarios_cal<<suffix>>
    description: >-
      Devuelve los horarios libres entre dos fechas, en la hora local. Úsala antes de reservar_cita_cal<<suffix>>, y
      ofrece solo horarios que aparezcan aquí.
    settings:
      endpointUrl: <<address>>/v2/slots
      method: GET
      # Each Cal.com endpoint has a version of its own.
      headers: {cal-api-version: "2024-09-04"}
      parameters:
        - {name: desde, type: date, required: true, description: El primer día.}
        - {name: hasta, type: date, required: true, description: "El último día, como mucho una semana después."}
      queryTemplate: {eventTypeId: <<event_type>>, start: "{{arg.desde}}", end: "{{arg.hasta}}", timeZone: <<time_zone>>}
      responseFilter: "{data: data}"
  - name: Reserva en Cal.com
    function_name: reservar_cita_cal<<suffix>>
    description: >-
      Reserva un horario que ver_horarios_cal<<suffix>> dio como libre, cuando el cliente ya lo aceptó. Si el estado
      que devuelve es pending, dile que falta la confirmación del negocio.
    settings:
      endpointUrl: <<address>>/v2/bookings
      method: POST
      headers: {cal-api-version: "2026-02-25"}
      parameters:
        - name: inicio
          type: string
          required: true
          pattern: '\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z'
          description: El horario convertido a UTC. Por ejemplo, 2027-01-12T10:00:00-05:00 es 2027-01-12T15:00:00Z.
        - {name: nombre, type: string, required: true, description: El nombre del cliente.}
        - {name: correo, type: string, required: true, description: El correo al que llegará la confirmación.}
      bodyTemplate:
        eventTypeId: <<event_type>>
        start: "{{arg.inicio}}"
        attendee: {name: "{{arg.nombre}}", email: "{{arg.correo}}", timeZone: <<time_zone>>}
      responseFilter: "{data: data.{uid: uid, status: status, start: start, end: end}}"
