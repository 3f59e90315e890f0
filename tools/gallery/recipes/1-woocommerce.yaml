service: WooCommerce
title: Estado de un pedido
icon: store
summary: El cliente da su número de pedido y el agente le dice cómo va. Solo muestra los pedidos de ese cliente.
notes:
  - Un pedido de otra persona recibe la misma respuesta que uno que no existe.
  - Elige tu país en Ajustes → General. Sin él, no coincide ningún teléfono que el cliente haya escrito sin código de país.
  - Si un plugin cambia la numeración de los pedidos, el número que ve el cliente no servirá.
address:
  label: Dirección de tu tienda
  example: https://mitienda.com
questions:
  owner:
    label: El pedido es del cliente si coincide
    help: WhatsApp es lo más seguro, porque el número lo confirma el propio canal.
    choices:
      Su WhatsApp, con el teléfono del pedido: {path: billing.phone, equals: "{{contact.whatsappNumber}}"}
      Su correo, con el correo del pedido: {path: billing.email, equals: "{{contact.email}}"}
credential:
  help: Crea una clave con permiso de lectura en WooCommerce → Ajustes → Avanzado → API REST.
  values: {kind: basic}
  asks:
    username: {label: Clave del cliente, example: ck_…}
    secret: {label: Clave secreta del cliente}
tools:
  - name: Pedido de WooCommerce
    function_name: consultar_pedido_woocommerce<<suffix>>
    description: >-
      Devuelve el estado, el total y los productos de un pedido del cliente. Pídele antes el número del pedido.
      Si no se encuentra, pídele que lo revise.
    settings:
      endpointUrl: <<address>>/wp-json/wc/v3/orders/{numero}
      method: GET
      parameters:
        - {name: numero, type: string, required: true, pattern: "[0-9]{1,12}", description: "Solo las cifras, como 1042."}
      responseFilter: >-
        {number: number, status: status, date_created: date_created, currency: currency, total: total,
        line_items: line_items[*].{name: name, quantity: quantity}}
      ownerCheck: <<owner>>
      expectedStatuses: [404]
