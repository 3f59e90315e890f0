// The customer's web chat: its own page, or a frame that the widget has put on a business's site.
const byId = (id) => document.getElementById(id);
const chat = byId("chat").dataset;
const [scroller, list, text] = ["scroller", "messages", "text"].map(byId);
const isFramed = "embedded" in chat && parent !== window;
const hasKeyboard = matchMedia("(pointer: fine)").matches;
const PAUSE_MS = 2000;
const NO_CONVERSATION = { conversation: null, last: 0, stamp: "", question: null, typing: false, withPerson: false };

const visitor = { key: null, token: "", parentOrigin: null };
let standing = NO_CONVERSATION;
// Messages that have not come back from the server yet, oldest first.
let unsent = [];
let isSending = false;
let isStarted = false;
let watching = new AbortController();

const randomHex = (bytes) => [...crypto.getRandomValues(new Uint8Array(bytes))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const backOff = (failures) => sleep(Math.min(1000 * 2 ** failures, 15000) * (0.5 + Math.random() / 2));
const element = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });
const tellParent = (message) => visitor.parentOrigin && parent.postMessage(message, visitor.parentOrigin);
const notify = (message) => (byId("notice").textContent = message);
const backOnline = () => byId("notice").textContent === chat.offline && notify("");

function stored(storage, name, value) {
  try {
    if (value !== undefined) window[storage].setItem(`puente-chat-${chat.channel}:${name}`, value);
    return window[storage].getItem(`puente-chat-${chat.channel}:${name}`);
  } catch {
    return null;
  }
}

function request(query, options) {
  const who = visitor.token ? { "X-Visitor-Token": visitor.token } : { "X-Visitor": visitor.key };
  return fetch(`${chat.url}?${new URLSearchParams(query)}`, { headers: { ...who, "Content-Type": "application/json" }, ...options });
}

// Drawing

function messageElement({ author, html, at, sequence }) {
  const row = element("div", `message ${author}`);
  const bubble = element("div", "bubble");
  // The server has escaped it.
  bubble.innerHTML = html;
  const date = new Date(at);
  const day = date.toDateString() === new Date().toDateString() ? {} : { day: "numeric", month: "short" };
  const time = date.toLocaleString(navigator.language.startsWith("es") ? undefined : "es", { ...day, hour: "numeric", minute: "2-digit" });
  row.dataset.sequence = sequence;
  row.append(element("span", author === "staff" ? "who" : "visually-hidden", chat[author]), bubble, element("span", "when", time));
  return row;
}

function draw({ toEnd = false, change = () => {} } = {}) {
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 120;
  change();
  byId("unsent").replaceChildren(...unsent.map((message) => {
    const row = element("div", "message customer unsent");
    row.append(element("div", "bubble", message.text), element("span", "when", chat.sending));
    return row;
  }));
  byId("typing").hidden = !standing.typing;
  byId("answers").hidden = !standing.question || unsent.length > 0;
  byId("with-person").hidden = !standing.withPerson;
  byId("with-agent").hidden = standing.withPerson;
  if (toEnd || wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
}

function offerEarlier(hasEarlier) {
  byId("earlier").hidden = !hasEarlier;
  byId("greeting").hidden = hasEarlier;
}

function takeIn(news) {
  const startsOver = news.conversation !== standing.conversation || news.hasEarlier;
  standing = news;
  unsent = unsent.filter((message) => !news.messages.some(({ id }) => id === message.id));
  const change = () => {
    if (startsOver) {
      list.replaceChildren();
      offerEarlier(news.hasEarlier);
    }
    list.append(...news.messages.map(messageElement));
  };
  draw({ toEnd: startsOver, change });
  tellParent({ type: "last", last: news.last });
}

async function showEarlier() {
  const first = list.firstElementChild;
  try {
    const { messages, hasEarlier } = await (await request({ hasta: first.dataset.sequence - 1 })).json();
    if (first !== list.firstElementChild) return;
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    list.prepend(...messages.map(messageElement));
    offerEarlier(hasEarlier);
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  } catch {
    notify(chat.offline);
  }
}

// Reading

// The server holds each request until there is news. A hidden tab lets go, since a browser has few connections.
async function watch() {
  watching.abort();
  const { signal } = (watching = new AbortController());
  for (let failures = 0; !signal.aborted && visitor.key && !(isStarted && document.hidden); ) {
    try {
      const query = standing.conversation ? { espera: standing.conversation, desde: standing.last, visto: standing.stamp } : {};
      const response = await request(query, { signal });
      const body = response.status === 204 ? null : await response.json();
      if (signal.aborted) return;
      if (response.status === 401 && visitor.token && !isStarted) {
        console.warn(`Puente Studio: the visitor is treated as anonymous. ${body.reason}`);
        visitor.token = "";
        continue;
      }
      if ([401, 404].includes(response.status)) return notify(body.message);
      if (!response.ok) throw new Error(response.statusText);
      failures = 0;
      backOnline();
      if (body) takeIn(body);
      else if (!response.headers.has("X-Held")) await sleep(PAUSE_MS);
      if (!isStarted) {
        isStarted = true;
        sendAll();
      }
      if (!standing.conversation) return;
    } catch {
      if (signal.aborted) return;
      if (failures > 1) notify(chat.offline);
      await backOff(failures++);
    }
  }
}

// Writing

function say(message) {
  // A "sí" answers a question only if that was on the screen when it was typed.
  unsent.push({ id: randomHex(16), seen: standing.last, ...message });
  notify("");
  draw({ toEnd: true });
  sendAll();
}

// In order, and each under one id however often it is tried.
async function sendAll() {
  if (isSending || !isStarted) return;
  isSending = true;
  for (let failures = 0, message; (message = unsent.find((each) => !each.isAccepted)); ) {
    const response = await request({}, { method: "POST", body: JSON.stringify(message), signal: AbortSignal.timeout?.(20000) }).catch(() => null);
    if (!response || response.status >= 500) {
      if (failures) notify(chat.offline);
      await backOff(failures++);
    } else if (response.ok) {
      failures = 0;
      message.isAccepted = true;
      backOnline();
      watch();
    } else {
      giveBack((await response.json().catch(() => ({}))).message ?? chat.unsent);
    }
  }
  isSending = false;
}

// What was refused, and all that waited behind it, returns to the box.
function giveBack(reason) {
  const typed = unsent.filter((message) => !message.isAccepted && !message.confirmation).map((message) => message.text);
  unsent = unsent.filter((message) => message.isAccepted);
  setText([...typed, text.value].filter(Boolean).join("\n"));
  notify(reason);
  draw();
}

function setText(value) {
  text.value = value;
  fitText();
}

function fitText() {
  text.style.height = "auto";
  if (text.value && text.scrollHeight) text.style.height = `${text.scrollHeight + 2}px`;
}

function start(key, token) {
  visitor.key = /^[0-9a-f]{64}$/.test(key) ? key : randomHex(32);
  visitor.token = /^[\w.-]+$/.test(token ?? "") ? token : "";
  if (isFramed) tellParent({ type: "key", key: visitor.key });
  else stored("localStorage", "key", visitor.key);
  watch();
}

byId("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = text.value.trim();
  if ([...typed].length > Number(chat.maxChars.replace(/\D/g, ""))) return notify(chat.tooLong);
  if (!typed) return;
  setText("");
  say({ text: typed });
  text.focus();
});
text.addEventListener("input", fitText);
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    text.form.requestSubmit();
  }
});
byId("answers").addEventListener("click", ({ target }) => {
  if (!target.value || !standing.question) return;
  // Two tabs, or two presses, make one answer.
  say({ id: `answer-${standing.question}`, text: chat[target.value], confirmation: { id: standing.question, accept: target.value === "yes" } });
  if (hasKeyboard) text.focus();
});
byId("commands")?.addEventListener("click", ({ target, currentTarget }) => {
  if (!target.dataset.command) return;
  setText(target.dataset.command);
  text.focus();
  const blank = text.value.indexOf(currentTarget.dataset.blank);
  if (blank >= 0) text.setSelectionRange(blank, blank + currentTarget.dataset.blank.length);
});
byId("earlier").addEventListener("click", showEarlier);
byId("close")?.addEventListener("click", () => tellParent({ type: "close" }));
addEventListener("keydown", ({ key }) => key === "Escape" && tellParent({ type: "close" }));
addEventListener("beforeunload", (event) => unsent.some((message) => !message.isAccepted) && event.preventDefault());
addEventListener("online", watch);
document.addEventListener("visibilitychange", watch);
// A phone's keyboard, or the widget opening, changes the room there is.
new ResizeObserver(() => (scroller.scrollTop = scroller.scrollHeight)).observe(scroller);

if (isFramed) {
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent) return;
    if (data?.type === "visitor" && !visitor.key) {
      visitor.parentOrigin = origin;
      start(data.key, data.token);
    }
    if (hasKeyboard && document.hasFocus()) text.focus();
  });
  parent.postMessage({ type: "ready" }, "*");
} else {
  // A link may carry a token. It leaves the address bar, so that it is not shared by accident.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", location.pathname);
  addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
  start(stored("localStorage", "key"), stored("sessionStorage", "token", token ?? undefined) ?? token);
  if (hasKeyboard) text.focus();
}
