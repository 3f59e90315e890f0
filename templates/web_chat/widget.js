// Puts a Puente Studio chat on this page. The visitor's key is kept here, since a frame may be denied any storage.
((chat) => {
  const hostId = `puente-chat-${chat.id}`;
  const token = document.currentScript?.dataset.token ?? "";
  const matches = (allowed) => {
    const [start, end] = allowed.split("*");
    const here = [location.origin, location.origin.replace(/^https:/, "http:")];
    return here.some((origin) => (end ? origin.startsWith(start) && origin.endsWith(end) : origin === allowed));
  };
  if (chat.origins.length && !chat.origins.some(matches)) {
    console.warn(`Puente Studio: ${location.origin} is not among this chat's allowed sites.`);
    return;
  }

  const STYLES = `
    :host { all: initial; }
    [hidden] { display: none !important; }
    button, iframe { position: fixed; z-index: 2147483000; right: 20px; border: 0; box-shadow: 0 8px 30px rgb(0 0 0 / 28%); }
    button { bottom: 20px; display: grid; place-items: center; width: 58px; height: 58px; border-radius: 50%; background: #0b6b63; cursor: pointer; }
    button:hover { background: #08544e; }
    button:focus-visible { outline: 3px solid #f5b942; outline-offset: 2px; }
    button.unread::after { content: ""; position: absolute; top: 0; right: 0; width: 13px; height: 13px; border: 2px solid #fff; border-radius: 50%; background: #d92d20; }
    svg { width: 28px; height: 28px; fill: none; stroke: #fff; stroke-width: 1.9; stroke-linecap: round; stroke-linejoin: round; }
    iframe { bottom: 90px; width: 390px; height: min(660px, 100dvh - 110px); border-radius: 18px; background: #f6f6f2; }
    @media (max-width: 480px), (max-height: 480px) {
      iframe { inset: 0; width: 100%; height: 100%; border-radius: 0; }
      button[aria-expanded="true"] { display: none; }
    }
    @media print { button, iframe { display: none; } }`;
  const ICONS = { open: "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4zM8 9h8M8 12.5h5", close: "m6 9 6 6 6-6" };

  const stored = (storage, name, value) => {
    try {
      if (value !== undefined) window[storage].setItem(`${hostId}:${name}`, value);
      return window[storage].getItem(`${hostId}:${name}`);
    } catch {
      return null;
    }
  };

  function mount() {
    if (document.getElementById(hostId)) return;
    const host = Object.assign(document.createElement("div"), { id: hostId });
    const root = host.attachShadow({ mode: "open" });
    // A sheet made by script passes the site's content policy, which may refuse a <style>.
    if (root.adoptedStyleSheets) {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLES);
      root.adoptedStyleSheets = [sheet];
    } else {
      root.append(Object.assign(document.createElement("style"), { textContent: STYLES }));
    }
    const button = document.createElement("button");
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 24 24");
    svg.append(path);
    button.append(svg);
    root.append(button);
    document.body.append(host);

    const chatOrigin = new URL(chat.url).origin;
    let frame = null;
    let isOpen = false;
    let last = 0;
    const tell = (message) => frame?.contentWindow.postMessage(message, chatOrigin);
    const load = () => {
      frame ??= root.appendChild(Object.assign(document.createElement("iframe"), { title: chat.words.chat, src: `${chat.url}?incrustado=1`, hidden: true }));
    };
    const markUnread = () => {
      if (isOpen && last) stored("localStorage", "read", last);
      button.classList.toggle("unread", !isOpen && last > Number(stored("localStorage", "read") ?? last));
    };
    const show = (open) => {
      isOpen = open;
      if (open) load();
      if (frame) frame.hidden = !open;
      button.setAttribute("aria-expanded", open);
      button.setAttribute("aria-label", open ? chat.words.close : chat.words.open);
      path.setAttribute("d", open ? ICONS.close : ICONS.open);
      markUnread();
    };
    const toggle = () => {
      show(!isOpen);
      stored("sessionStorage", "open", isOpen);
      (isOpen ? frame : button).focus();
      if (isOpen && frame.dataset.ready) tell({ type: "opened" });
    };

    button.addEventListener("click", toggle);
    addEventListener("message", ({ source, origin, data }) => {
      if (!frame || source !== frame.contentWindow || origin !== chatOrigin) return;
      if (data.type === "ready") {
        frame.dataset.ready = "yes";
        tell({ type: "visitor", key: stored("localStorage", "key"), token });
      } else if (data.type === "key") {
        stored("localStorage", "key", data.key);
      } else if (data.type === "last") {
        last = data.last;
        markUnread();
      } else if (data.type === "close" && isOpen) {
        toggle();
      }
    });
    show(stored("sessionStorage", "open") === "true");
    // Someone who has written before may have a reply waiting. For anyone else nothing loads until they ask.
    if (stored("localStorage", "read")) load();
  }

  if (document.body) mount();
  else addEventListener("DOMContentLoaded", mount);
})({{ configuration|safe }});
