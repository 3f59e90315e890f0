"""Prompts as shops and clinics write them, each with the names that should be reported."""

import pytest

from agents.diagnostics.mentions import MAX_UNKNOWN_FUNCTIONS, rename, unknown_functions, words_of

FUNCTIONS = {
    "consultar_pedido",
    "consultar_stock",
    "crear_reclamo",
    "agendar_cita",
    "reservar",
    "precio_envio",
    "search_tiendanube_products",
}
DATA = {"numero_pedido", "obra_social"}

PROMPTS = [
    ("Eres Sofía, de Óptica Luz. Si preguntan por su compra usa consultar_pedido.Luego despídete.", ""),
    ("Si preguntan por su compra usa consultar_pedio.luego despídete.", "consultar_pedio"),
    ("## Herramientas\n1. **consultar_pedido**: estado\n2. **cancelar_pedido**: lo anula", "cancelar_pedido"),
    ("Herramientas:\n- consultar_stock\n- reservar\n\nFunciones: responder dudas y reservar mesas.", ""),
    ("Tu función: reservas y pedidos. Tus funciones:\n\nReservar mesas, tomar pedidos.", ""),
    ("Atiendes reservas(solo de martes a domingo) y consultas(por WhatsApp).", ""),
    ("Si el estado es en_camino, por_retirar o sin_stock, explícalo con tus palabras.", ""),
    ("Si la respuesta trae estado_pedido, precio_final o precio_envios_gratis, dilo.", ""),
    ("El campo stock_disponible(entero) dice cuántas quedan. fecha_entrega(AAAA-MM-DD) es opcional.", ""),
    ("Llama a consultar_pedido y usa fecha_entrega para decir cuándo llega. Usa `tracking_url` como enlace.", ""),
    ("Ofrece el cupón bienvenida_10 o usa el código ENVIO_GRATIS. Nuestro Instagram es super_ofertas.", ""),
    ("Nuestro Instagram es bazar_central y el alias para pagar es solar_hogar. La clave del wifi es bar_2026.", ""),
    ("Si el campo cancelar_antes_de ya pasó, o la etiqueta es llamar_despues, no ofrezcas cambios.", ""),
    ("Si devuelve check_in, check_out o el estado pagar_en_local, léelo tal cual.", ""),
    (
        "Para un turno llamá a agendar_turno. Si se queja, usá la herramienta «reclamos_nuevo».",
        "agendar_turno reclamos_nuevo",
    ),
    ("Antes de cobrar, ejecutá stock_sucursal; después llama a la tool link_pago.", "stock_sucursal link_pago"),
    ("Cuando pidan precios, usa @search_tiendanube_product y nunca inventes.", "search_tiendanube_product"),
    ("Para citas usa {{agendar_citas}} o [consultar_stok].", "agendar_citas consultar_stok"),
    ("Usa consultar\\_pedidos si copiaste esto de un documento.", "consultar_pedidos"),
    ("Con el código postal usa precio_envío. Si hay queja → crear_reclamó(motivo)", "precio_envío crear_reclamó"),
    ("Usa consultar_pedido/consultar_stock/consultar_factura según el caso.", "consultar_factura"),
    (
        "Usa `horarios_sucursal` para los horarios y `functions.consultar_stok` para el resto.",
        "horarios_sucursal consultar_stok",
    ),
    (
        "Pide obra_social y numero_pedido; escribe a turnos_web@clinica.com.ar o entra en clinica.com.ar/agendar_citas",
        "",
    ),
    ("Llama a la herramienta disponibilidad_medico y luego a la función `cotizar`.", "disponibilidad_medico cotizar"),
    ("Reserva(s) y consulta(opcional): mira tienda_online.com.ar o [esto](www.example.com/crear_cuenta).", ""),
    ("Saluda con {{ customer_name }} y manda enviar_fotos.zip. Usa order_id y la variable ver_precio.", ""),
    ("Si se enoja, transferir_a_humano. Para ubicarlo, buscar_por_dni.", "transferir_a_humano buscar_por_dni"),
    ("FUNCIÓN: stock_local\nLuego saldo_cuenta() y cupo_diario(fecha, sede)", "stock_local saldo_cuenta cupo_diario"),
]


@pytest.mark.parametrize(("prompt", "names"), PROMPTS)
def test_only_what_is_meant_as_a_function_is_reported(prompt, names):
    assert list(unknown_functions(words_of(prompt), FUNCTIONS, DATA)) == names.split()


@pytest.mark.parametrize(
    "written", ["@consultar_pedido", "{{consultar_pedido}}", "consultar\\_pedido", "consultar_pedido.luego"]
)
def test_a_decorated_name_is_a_mention_and_its_typo_is_corrected(written):
    assert "consultar_pedido" in [word.text for word in words_of(f"Usa {written}")]
    corrected = rename(f"Usa {written.replace('pedido', 'pedio')}", "consultar_pedio", "consultar_pedido")
    assert corrected == f"Usa {written}".replace("\\", "")


def test_a_typo_is_found_after_a_pasted_catalogue():
    catalogue = "\n".join(f"SKU-{number} remera_talle_{number}" for number in range(1500))
    found = unknown_functions(words_of(f"{catalogue}\nUsa consultar_pedio."), FUNCTIONS, DATA)
    assert found == {"consultar_pedio": "consultar_pedido"}


def test_only_the_first_unknown_functions_are_listed():
    prompt = " ".join(f"emitir_factura{number}" for number in range(100))
    assert len(unknown_functions(words_of(prompt), FUNCTIONS, DATA)) == MAX_UNKNOWN_FUNCTIONS
