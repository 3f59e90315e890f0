service: Shopify
title: Estado de un pedido
icon: store
summary: El cliente da su número de pedido y el agente le dice si está pagado y enviado. Solo muestra los suyos.
notes:
  - Un pedido de otra persona recibe la misma respuesta que uno que no existe.
  - Con el permiso read_orders, Shopify solo entrega los pedidos de los últimos 60 días.
address:
  label: Dirección de tu tienda
  example: https://mitienda.myshopify.com
  help: La que termina en myshopify.com, aunque tengas un dominio propio.
questions:
  owner:
    label: El pedido es del cliente si coincide
    help: WhatsApp es lo más seguro, porque el número lo confirma el propio canal.
    choices:
      Su WhatsApp, con el teléfono del pedido:
        path: data.orders.nodes[].not_null(phone, billingAddress.phone)
        equals: "{{contact.whatsappNumber}}"
      Su correo, con el correo del pedido:
        path: data.orders.nodes[].email
        equals: "{{contact.email}}"
credential:
  help: Crea una app en el Dev Dashboard de Shopify, con el permiso read_orders, e instálala en tu tienda.
  values: {kind: oauth2, token_url: <<address>>/admin/oauth/access_token, token_header: X-Shopify-Access-Token}
  asks:
    username: {label: Client ID}
    secret: {label: Client secret}
  also_accepts: [header]
tools:
  - name: Pedido de Shopify
    function_name: consultar_pedido_shopify<<suffix>>
    description: >-
      Devuelve el estado del pago y del envío de un pedido del cliente, con su seguimiento. Pídele antes el número del
      pedido. Si no se encuentra, pídele que lo revise.
    settings:
      endpointUrl: <<address>>/admin/api/2026-10/graphql.json
      method: POST
      readOnly: true
      parameters:
        # Shopify parses the search again, so the pattern leaves no room for an operator or a wildcard.
        - name: numero
          type: string
          required: true
          pattern: "[A-Za-z0-9][A-Za-z0-9-]{0,19}"
          description: "Sin el signo #, como 1042."
      bodyTemplate:
        query: >-
          query($q: String!) { orders(first: 1, query: $q) { nodes { name createdAt cancelledAt displayFinancialStatus
          displayFulfillmentStatus email phone billingAddress { phone }
          fulfillments(first: 5) { trackingInfo { company number url } } } } }
        variables: {q: "name:{{arg.numero}}"}
      responseFilter: >-
        {data: data.{orders: orders.{nodes: nodes[*].{name: name, createdAt: createdAt, cancelledAt: cancelledAt,
        displayFinancialStatus: displayFinancialStatus, displayFulfillmentStatus: displayFulfillmentStatus,
        fulfillments: fulfillments}}}}
      errorWhen: errors
      ownerCheck: <<owner>>
