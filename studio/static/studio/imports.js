// Searching and ticking on the review page of a document's import.
"use strict";

(() => {
  const form = document.getElementById("import-review");
  const filter = document.getElementById("operation-filter");
  if (!filter) return;

  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const operations = [...form.querySelectorAll(".operations > .item")].map((row) => ({
    row,
    box: row.querySelector("input"),
    text: fold(row.querySelector("label").textContent),
  }));
  const counter = document.getElementById("ticked-count");
  const tickedCount = () => operations.filter(({ box }) => box.checked).length;
  const headers = document.getElementById("headers-to-fill");
  const showTicked = () => {
    counter.textContent = `${counter.dataset.label} ${tickedCount()} / ${operations.length}`;
    if (!headers) return;
    const needed = new Set(operations.filter(({ box }) => box.checked).flatMap(({ row }) => row.dataset.headers.split(" ")));
    for (const field of headers.querySelectorAll("[data-header]")) field.hidden = !needed.has(field.dataset.header);
    headers.hidden = !headers.querySelector("[data-header]:not([hidden])");
  };

  filter.querySelector("input").addEventListener("input", ({ target }) => {
    const words = fold(target.value).split(/\s+/);
    for (const { row, text } of operations) row.hidden = !words.every((word) => text.includes(word));
    document.getElementById("no-operation-matches").hidden = operations.some(({ row }) => !row.hidden);
  });

  filter.querySelector("[data-tick='shown']").addEventListener("click", () => {
    const room = Math.max(0, form.dataset.maxTicked - tickedCount());
    const waiting = operations.filter(({ row, box }) => !row.hidden && !box.checked);
    for (const { box } of waiting.slice(0, room)) box.checked = true;
    showTicked();
    if (waiting.length > room) counter.textContent += ` · ${counter.dataset.limitText}`;
  });

  filter.querySelector("[data-tick='none']").addEventListener("click", () => {
    for (const { box } of operations) box.checked = false;
    showTicked();
  });

  form.addEventListener("change", ({ target }) => {
    // Picking a field of an operation means wanting the operation.
    if (target.checked && target.closest(".other-fields")) target.closest(".item").querySelector("input").checked = true;
    showTicked();
  });
  filter.hidden = operations.length < 2;
  showTicked();
})();
