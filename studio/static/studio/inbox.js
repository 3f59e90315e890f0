// Keeps the inbox fresh. The reply box is never redrawn; templates/inbox/live.html says what is.
"use strict";

(() => {
  const POLL_MS = 2500;
  const HIDDEN_POLL_MS = 20000;
  const GIVE_UP_MS = 15000;
  const inbox = document.getElementById("inbox");
  const messages = document.getElementById("thread-messages");
  const list = document.getElementById("inbox-list");
  const stale = document.getElementById("inbox-stale");
  const title = document.title;

  // What the server last sent for each element, which opening a <details> does not change.
  const drawn = new WeakMap();
  const versionOf = (element) => element.dataset.version ?? element.outerHTML;
  for (const element of document.querySelectorAll("[data-live] > *")) drawn.set(element, versionOf(element));

  function update(part, fresh) {
    const shown = new Map([...part.children].map((child) => [child.id, child]));
    const focusedId = part.contains(document.activeElement) && document.activeElement.id;
    const wanted = [...fresh.children].map((child) => {
      const old = shown.get(child.id);
      if (old && drawn.get(old) === versionOf(child)) return old;
      document.adoptNode(child);
      drawn.set(child, versionOf(child));
      // A voice note goes on playing when its turn is redrawn.
      for (const player of old?.querySelectorAll("audio") ?? []) child.querySelector(`#${player.id}`)?.replaceWith(player);
      return child;
    });
    for (const old of shown.values()) if (!wanted.includes(old)) old.remove();
    wanted.forEach((child, index) => {
      if (part.children[index] === child) return;
      part.insertBefore(child, part.children[index] ?? null);
      htmx.process(child);
    });
    if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
  }

  const isAtEnd = () => messages.scrollHeight - messages.scrollTop - messages.clientHeight < 80;
  const showLatest = () => messages?.scrollTo(0, messages.scrollHeight);

  function show(html) {
    // Somebody who scrolled up to read is left where they are.
    const wasAtEnd = messages && isAtEnd();
    const latest = new DOMParser().parseFromString(html, "text/html");
    for (const part of document.querySelectorAll("[data-live]")) update(part, latest.getElementById(part.id));
    if (wasAtEnd) showLatest();
    showWaiting();
  }

  function showWaiting() {
    const count = document.querySelector("#tray-esperan .badge")?.textContent ?? "";
    document.title = count ? `(${count}) ${title}` : title;
    document.getElementById("waiting-count").textContent = count;
  }

  function sayWhyStale(cause) {
    stale.hidden = !cause;
    for (const line of stale.querySelectorAll("[data-cause]")) line.hidden = line.dataset.cause !== cause;
  }

  const ask = (address, options) =>
    fetch(address, { redirect: "manual", signal: AbortSignal.timeout(GIVE_UP_MS), ...options });

  async function markRead() {
    const { readUrl, upTo } = document.getElementById("thread-name")?.dataset ?? {};
    if (!readUrl || document.hidden) return;
    const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
    const headers = { "HX-Request": "true", "X-CSRFToken": token };
    await ask(readUrl, { method: "POST", headers, body: new URLSearchParams({ up_to: upTo }) }).catch(() => null);
  }

  const address = new URL(location.href);
  if (messages) address.searchParams.set("desde", Number(inbox.dataset.since) || 1);
  let digest = "";
  let timer;
  let latestRequest = 0;

  async function refresh() {
    clearTimeout(timer);
    const request = ++latestRequest;
    let cause = "offline";
    try {
      const response = await ask(address, { headers: { "HX-Request": "true", "Inbox-Digest": digest } });
      const html = await response.text();
      if (request !== latestRequest) return;
      if (response.status === 200) {
        show(html);
        digest = response.headers.get("Inbox-Digest");
      }
      if (response.ok) cause = "";
      else if (response.type === "opaqueredirect") cause = "signed-out";
      else if (response.status === 403 || response.status === 404) cause = "gone";
    } catch {
      if (request !== latestRequest) return;
    }
    sayWhyStale(cause);
    timer = setTimeout(refresh, document.hidden || cause === "gone" ? HIDDEN_POLL_MS : POLL_MS);
    if (!cause) markRead();
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  addEventListener("online", refresh);
  timer = setTimeout(refresh, POLL_MS);
  showWaiting();
  markRead();

  // Opening a conversation loads a page, and the list stays where it was.
  list.scrollTop = Number(sessionStorage.getItem("inbox-scroll"));
  sessionStorage.removeItem("inbox-scroll");
  inbox.addEventListener("click", ({ target }) => {
    if (target.closest(".inbox-row")) sessionStorage.setItem("inbox-scroll", list.scrollTop);
    const toggle = target.closest(".thread-details");
    toggle?.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") === "false");
  });

  function setUpReply(form) {
    const box = form.elements.text;
    const hasKeyboard = matchMedia("(pointer: fine)").matches;
    // A draft outlives a reload and a visit to another conversation. `sent` is a reply that may have arrived: sent
    // again under the same id, it is not said twice.
    const key = `draft-${inbox.dataset.user}-${inbox.dataset.conversation}`;
    let { text = "", sent = null } = JSON.parse(sessionStorage.getItem(key)) ?? {};
    let submitted = "";
    const save = () =>
      box.value ? sessionStorage.setItem(key, JSON.stringify({ text: box.value, sent })) : sessionStorage.removeItem(key);
    box.value ||= text;

    box.addEventListener("input", () => {
      // The same words typed anew are a new reply.
      if (!box.value.trim()) sent = null;
      save();
    });
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("htmx:configRequest", ({ detail }) => {
      submitted = box.value;
      const id = `studio-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
      if (sent?.text !== submitted.trim()) sent = { text: submitted.trim(), id };
      detail.parameters.message_id = sent.id;
      save();
    });
    form.addEventListener("replied", () => {
      if (box.value.startsWith(submitted)) box.value = box.value.slice(submitted.length);
      sent = null;
      save();
      showLatest();
      if (address.searchParams.has("hasta")) location.assign(form.action);
    });
    form.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && refresh());
    if (hasKeyboard) box.focus({ preventScroll: true });
  }

  const form = document.getElementById("reply");
  if (form) setUpReply(form);
  showLatest();
})();
