service: Telegram
title: Aviso a tu equipo
icon: send
summary: El agente envía un mensaje a tu chat o a tu grupo cuando un cliente necesita a una persona.
notes:
  - El aviso siempre va al chat que indiques aquí. Antes, escríbele al bot o agrégalo al grupo.
address:
  label: Dirección de la API
  default: https://api.telegram.org
questions:
  chat:
    label: ID del chat
    type: integer
    example: "-1001234567890"
    help: Abre el chat en web.telegram.org/a. Es el número que sigue a «#» en la barra del navegador.
    pattern: '(?:\S*#)?(-?[0-9]{1,15})'
credential:
  help: Crea un bot con @BotFather, en Telegram, y copia el token que te da.
  values: {kind: placeholder}
  asks:
    secret: {label: Token del bot}
tools:
  - name: Aviso por Telegram
    function_name: avisar_por_telegram<<suffix>>
    description: >-
      Envía un aviso al equipo del negocio. Úsala cuando el cliente pida hablar con una persona o haya algo urgente.
      El cliente no ve el aviso.
    settings:
      endpointUrl: <<address>>/bot{{secret}}/sendMessage
      method: POST
      parameters:
        - {name: mensaje, type: string, required: true, description: "Quién es el cliente, cómo contactarlo y qué necesita."}
      # No parse_mode: under one, a customer's punctuation can make Telegram refuse the message.
      bodyTemplate: {chat_id: <<chat>>, text: "{{arg.mensaje}}"}
      responseFilter: "{ok: ok}"
      errorWhen: ok == `false`
