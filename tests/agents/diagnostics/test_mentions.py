import pytest

from agents.diagnostics.mentions import is_typo, rename, unknown_functions, words_of

FUNCTIONS = {"consultar_pedido", "reservar", "ghl_book_appointment"}
DATA = {"numero_pedido", "enviar_factura", "nivel_cliente"}


def unknown(prompt):
    return unknown_functions(words_of(prompt), FUNCTIONS, DATA)


@pytest.mark.parametrize(
    ("prompt", "word", "nearest"),
    [
        ("Para eso está consultar_pedidos.", "consultar_pedidos", "consultar_pedido"),
        ("Usa **consulta_pedido**, siempre", "consulta_pedido", "consultar_pedido"),
        ("Usa _consultar_pedio_ siempre", "consultar_pedio", "consultar_pedido"),
        ("Primero consultarPedido", "consultarPedido", "consultar_pedido"),
        ("Primero «consultar-pedido»", "consultar-pedido", "consultar_pedido"),
        ("Primero CONSULTAR_PEDIDO", "CONSULTAR_PEDIDO", "consultar_pedido"),
        ("Escribe /consultar_pedid", "consultar_pedid", "consultar_pedido"),
        ("Llama a la función reservr", "reservr", "reservar"),
        ("Para dar un turno, reserbar.", "reserbar", "reservar"),
        ("Usa reserbar cuando pidan turno", "reserbar", "reservar"),
        ("Llama a resevar con la fecha", "resevar", "reservar"),
        ("Usa reservr", "reservr", "reservar"),
        ("Luego ghl_book_apointment(hora)", "ghl_book_apointment", "ghl_book_appointment"),
        ("Cuando pague, emitir_factura.", "emitir_factura", None),
        ("Llama a stock_tienda", "stock_tienda", None),
    ],
)
def test_a_word_meant_as_a_function_is_found(prompt, word, nearest):
    assert unknown(prompt) == {word: nearest}


@pytest.mark.parametrize(
    "prompt",
    [
        "Usa consultar_pedido y la función reservar.",
        "Escribe a consultar_pedidos@example.com o a ventas_online@example.com.",
        "Mira https://example.com/consultar_pedidos?ver_todo=1 y www.example.com/crear_cuenta",
        "Lee [la guía](https://example.com/consultar_pedidos) o consultar_pedidos.pdf",
        "Síguenos en @comprar_aqui con #comprar_local",
        "Usa numero_pedido, marca enviar_factura y mira {{ contact.nivel_cliente }}.",
        "Si fecha_entrega o lugar_retiro vienen vacíos, pide el primer_nombre y el order_id.",
        "Usa VERANO_2026 como cupón.",
        "Puedes consultar pedidos y hacer una reserva. Usa reservas solo por WhatsApp o e-mail.",
        "Reservar es gratis. Para preservar el turno, usa reserva anticipada o llama a reservas.",
        "Pregunta por el/los pedido(s). Es una herramienta útil; tu función es ayudar.",
    ],
)
def test_ordinary_text_raises_no_alarm(prompt):
    assert unknown(prompt) == {}


def test_a_different_verb_is_no_typo():
    assert is_typo("consultar_pedidos", "consultar_pedido")
    assert is_typo("ConsultarPedido", "consultar_pedido")
    assert not is_typo("consultar_pedido", "cancelar_pedido")
    assert not is_typo("activar_plan", "desactivar_plan")


def test_renaming_leaves_addresses_and_longer_names_alone():
    prompt = "Usa `ver_pedid`, luego ver_pedid. No ver_pedid_viejo ni https://example.com/ver_pedid"
    expected = "Usa `ver_pedido`, luego ver_pedido. No ver_pedid_viejo ni https://example.com/ver_pedid"
    assert rename(prompt, "ver_pedid", "ver_pedido") == expected
    assert rename("Para eso, reserbar.", "reserbar", "reservar") == "Para eso, reservar."
