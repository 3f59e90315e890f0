service: Mercado Pago
title: Enlace de pago
icon: tag
summary: El agente crea un enlace para pagar un producto o un anticipo. El precio lo fijas tú, y el modelo no puede cambiarlo.
notes:
  - Cada herramienta cobra un solo concepto. Para otro precio, agrégala de nuevo.
  - El agente entrega el enlace, pero no se entera de si el cliente pagó.
address:
  label: Dirección de la API
  default: https://api.mercadopago.com
questions:
  title: {label: Qué se cobra, example: Anticipo de la consulta}
  price: {label: Precio, type: price, example: "4500", help: En la moneda de tu cuenta de Mercado Pago.}
credential:
  help: Está en Mercado Pago Developers → Tus integraciones → tu aplicación → Credenciales.
  values: {kind: bearer}
  asks:
    secret: {label: Access Token}
tools:
  - name: Enlace de pago de Mercado Pago
    function_name: crear_enlace_de_pago<<suffix>>
    description: >-
      Crea un enlace de Mercado Pago para pagar «<<title>>», con un precio fijo de <<price>>. Úsala cuando el cliente
      quiera pagarlo, y envíale el enlace tal cual.
    settings:
      endpointUrl: <<address>>/v1/orders
      method: POST
      idempotencyHeader: X-Idempotency-Key
      bodyTemplate:
        type: online
        processing_mode: manual
        external_reference: "{{call.idempotencyKey}}"
        total_amount: <<price>>
        items:
          - {title: <<title>>, quantity: 1, unit_price: <<price>>}
      responseFilter: "{checkout_url: checkout_url}"
