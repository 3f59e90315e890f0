service: Airtable
title: Fila en una tabla
icon: edit
summary: El agente anota una consulta o un encargo en tu tabla, con el nombre y el WhatsApp del cliente.
notes:
  - La tabla necesita las columnas Nombre, Teléfono y Notas. Si las tuyas se llaman de otra forma, cámbialas después en la sección Solicitud de la herramienta.
  - El contacto debe tener WhatsApp.
address:
  label: Dirección de la API
  default: https://api.airtable.com
questions:
  table:
    label: Enlace de la tabla
    example: https://airtable.com/app…/tbl…
    help: Abre la tabla y cópialo de la barra del navegador.
    pattern: '(?:\S*/)?(app[A-Za-z0-9]+/tbl[A-Za-z0-9]+)(?:[/?#]\S*)?'
credential:
  help: Crea un token en airtable.com/create/tokens, con el permiso data.records:write y acceso a esa base.
  values: {kind: bearer}
  asks:
    secret: {label: Token de acceso personal}
tools:
  - name: Fila en Airtable
    function_name: anotar_en_airtable<<suffix>>
    description: >-
      Anota la consulta o el encargo del cliente para que lo atienda el equipo. Úsala una sola vez, cuando ya sepas su
      nombre y qué necesita.
    settings:
      endpointUrl: <<address>>/v0/<<table>>
      method: POST
      parameters:
        - {name: nombre, type: string, required: true, description: El nombre del cliente.}
        - {name: notas, type: string, required: true, description: "Lo que necesita, en una o dos frases."}
      bodyTemplate:
        records:
          - fields: {Nombre: "{{arg.nombre}}", Teléfono: "{{contact.whatsappNumber}}", Notas: "{{arg.notas}}"}
      responseFilter: "{records: records[*].{id: id}}"
