service: Google Sheets
title: Fila en una hoja de cálculo
icon: edit
summary: El agente anota una consulta o un encargo en tu hoja, con la fecha, el nombre y el WhatsApp del cliente.
notes:
  - Escribe en la primera pestaña cuatro columnas, que son fecha, nombre, WhatsApp y detalle.
  - El contacto debe tener WhatsApp. Lo que escriba el cliente se guarda como texto, nunca como una fórmula.
address:
  label: Dirección de la API
  default: https://sheets.googleapis.com
questions:
  sheet:
    label: Enlace de la hoja
    example: https://docs.google.com/spreadsheets/d/1AbC…/edit
    help: Cópialo de la barra del navegador.
    pattern: '(?:\S*/spreadsheets/(?:u/\d+/)?d/)?([A-Za-z0-9_-]{20,})(?:[/?#]\S*)?'
credential:
  help: >-
    En Google Cloud, activa la API de Sheets, crea una cuenta de servicio y descarga su clave en JSON. Después comparte
    la hoja con el correo de esa cuenta, como editor.
  values: {kind: google_service_account, scope: "https://www.googleapis.com/auth/spreadsheets"}
  asks:
    secret: {label: Contenido del archivo JSON de la clave, lines: 5}
  also_accepts: [oauth2_refresh]
tools:
  - name: Fila en Google Sheets
    function_name: anotar_en_hoja<<suffix>>
    description: >-
      Anota la consulta o el encargo del cliente para que lo atienda el equipo. Úsala una sola vez, cuando ya sepas su
      nombre y qué necesita.
    settings:
      # RAW, because otherwise a customer's "=…" would run as a formula.
      endpointUrl: <<address>>/v4/spreadsheets/<<sheet>>/values/A:D:append?valueInputOption=RAW
      method: POST
      parameters:
        # Both are required: a missing one would shift the columns.
        - {name: nombre, type: string, required: true, description: El nombre del cliente.}
        - {name: detalle, type: string, required: true, description: "Lo que necesita, en una o dos frases."}
      bodyTemplate:
        values: [["{{call.now}}", "{{arg.nombre}}", "{{contact.whatsappNumber}}", "{{arg.detalle}}"]]
      responseFilter: "{updates: updates.{updatedRows: updatedRows}}"
