// Shows a request template field by field. The JSON box is what gets saved: a row only rewrites its own piece of that
// text, so the rest keeps its order, its layout and every digit.
"use strict";

(() => {
  const TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
  const ONE_PLACEHOLDER = /^\{\{\s*([\w.-]+)\s*\}\}$/;
  const QUERY_STRING = /^\??[^\s{["=&]+[^\s=&]*=[^\n]*$/;
  const BLANKS = { number: "0", integer: "0", boolean: "false", array: "[]", object: "{}" };
  const NEW_PARAMETER = "new";
  const BY_FIELD = "fields";
  // In much of Latin America this is four thousand five hundred, and in JSON it is four and a half.
  const THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/;
  const MAX_ROWS = 300;

  const form = () => document.getElementById("tool-form");
  const wording = () => document.getElementById("template-field").dataset;
  const boxOf = (editor) => editor.querySelector("textarea[name]");
  const typeOf = (value) => (Array.isArray(value) ? "array" : typeof value);
  // The example that each field had before someone else was chosen to fill it, and the parameters made from them.
  const examples = new Map();
  const created = new Set();
  // The admin's own parameters that a choice left unused, each with a function that brings it back.
  const setAside = new Map();

  function parsed(text) {
    try {
      return JSON.parse(text);
    } catch {
      return undefined;
    }
  }

  // The values and lists of valid JSON, each with its path and its place in the text.
  function fieldsOf(text) {
    const tokens = [...text.matchAll(TOKEN)];
    const fields = [];
    let at = 0;
    (function read(path) {
      const first = tokens[at++];
      const field = { path, start: first.index };
      const isList = first[0] === "[";
      if (first[0] !== "{" && !(isList && tokens[at][0] === "[")) fields.push(field);
      if (isList || first[0] === "{") {
        for (let index = 0; !"]}".includes(tokens[at][0]); index++) {
          read([...path, isList ? index : JSON.parse(tokens[(at += 2) - 2][0])]);
          if (tokens[at][0] === ",") at++;
        }
        at++;
      }
      field.end = tokens[at - 1].index + tokens[at - 1][0].length;
      field.text = text.slice(field.start, field.end);
    })([]);
    return fields;
  }

  // The parameters, in whichever mode is chosen.
  const structured = {
    inputs: () => [...form().querySelectorAll("[data-rows='parameters'] .rows [name$='-name']")],
    names: () => structured.inputs().map((input) => input.value.trim()).filter(Boolean),
    add(name, { type, items, description }) {
      structured.addRow({ name, type, description, required: true, ...(items?.type && { itemType: items.type }) });
    },
    addRow(detail) {
      form().querySelector("[data-rows='parameters']").dispatchEvent(new CustomEvent("add-row", { bubbles: true, detail }));
    },
    row: (name) => structured.inputs().find((input) => input.value.trim() === name)?.closest(".row"),
    type: (name) => structured.row(name)?.querySelector("[name$='-type']").value,
    remove(name) {
      const row = structured.row(name);
      const values = [...row.querySelectorAll("[name]")].map((control) => [
        control.name.split("-").pop(),
        control.type === "checkbox" ? control.checked : control.value,
      ]);
      row.remove();
      return () => structured.addRow(Object.fromEntries(values));
    },
  };
  const schema = {
    read: () => parsed(form().elements.jsonSchema.value.trim() || '{"type": "object"}'),
    write: (value) => (form().elements.jsonSchema.value = JSON.stringify(value, null, 2)),
    names: () => Object.keys(schema.read()?.properties ?? {}),
    type: (name) => schema.read()?.properties?.[name]?.type,
    add(name, rule, isRequired = true) {
      const old = schema.read();
      // A schema that is being typed is left alone. The preview then says which parameter is missing.
      if (typeOf(old) !== "object") return;
      schema.write({ ...old, properties: { ...old?.properties, [name]: rule }, required: [old?.required ?? [], isRequired ? name : []].flat() });
    },
    remove(name) {
      const old = schema.read();
      const [rule, required] = [old.properties[name], [old.required ?? []].flat()];
      delete old.properties[name];
      schema.write({ ...old, required: required.filter((other) => other !== name) });
      return () => schema.add(name, rule, required.includes(name));
    },
  };
  const parameters = () => (form().elements.mode.value === "schema" ? schema : structured);
  const offeredNames = () => [...new Set([...parameters().names(), ...setAside.keys()])];
  const argumentIn = (text) => text.match(/^"?\{\{\s*arg\.([\w-]+)\s*\}\}"?$/)?.[1];
  const argumentsIn = (text) => [...text.matchAll(/\{\{\s*arg\.([\w-]+)/g)].map((match) => match[1]);

  // A name that models accept and that no parameter has yet: `Teléfono móvil` gives `telefono_movil`.
  function newName(path) {
    const key = path.findLast((step) => typeof step === "string") ?? "";
    const plain = key.toLowerCase().replace(/\baño/g, "anio").normalize("NFD").replace(/\p{M}/gu, "");
    const stem = plain.replace(/[^a-z0-9]+/g, "_").replace(/^[\d_]+|_$/g, "").slice(0, 60) || "valor";
    const taken = offeredNames();
    let name = stem;
    for (let number = 2; taken.includes(name); number++) name = `${stem}_${number}`;
    return name;
  }

  function createParameter(path, exampleText) {
    const example = JSON.parse(exampleText);
    const name = newName(path);
    const typeFor = (value) => (value === null ? "string" : typeOf(value));
    // Not the example's value: it may be a real customer's, and the model reads a description in every chat.
    const rule = { type: typeFor(example), description: path.filter((step) => typeof step === "string").join(" › ") };
    if (rule.type === "array") rule.items = example.length ? { type: typeFor(example[0]) } : {};
    parameters().add(name, rule);
    created.add(name);
    return name;
  }

  // The rule of an object with named fields, if the parameter is one or a list of them. Only a schema names fields.
  function groupOf(name) {
    const rule = parameters() === schema && schema.read()?.properties?.[name];
    const group = rule?.type === "array" ? rule.items : rule;
    return Object.keys(group?.properties ?? {}).length ? group : undefined;
  }

  // Each field becomes a parameter with its own rule, so that one of them, such as a price, can be fixed.
  function splitParameter(name) {
    const group = groupOf(name);
    const entries = Object.entries(group.properties).map(([key, rule]) => {
      const part = newName([key]);
      schema.add(part, rule, [group.required].flat().includes(key));
      return [key, `{{arg.${part}}}`];
    });
    const fields = Object.fromEntries(entries);
    return JSON.stringify(schema.type(name) === "array" ? [fields] : fields);
  }

  // A save refuses a parameter that goes nowhere.
  function removeIfUnused(name) {
    const { bodyTemplate, queryTemplate, endpointUrl, queryParameters } = form().elements;
    const inTemplates = new RegExp(`arg\\.${name}(?![\\w-])`).test(bodyTemplate.value + queryTemplate.value);
    const inUrl = endpointUrl.value.includes(`{${name}}`) || queryParameters.value.split(/[\s,]+/).includes(name);
    if (inTemplates || inUrl || !parameters().names().includes(name)) return;
    const restore = parameters().remove(name);
    if (!created.delete(name)) setAside.set(name, restore);
  }

  function bringBack(name) {
    if (!parameters().names().includes(name)) setAside.get(name)?.();
    setAside.delete(name);
  }

  function rowFor(field) {
    const row = document.getElementById("template-field").content.firstElementChild.cloneNode(true);
    const [select, input, models] = ["select", "textarea", "[data-parameters]"].map((part) => row.querySelector(part));
    const value = JSON.parse(field.text);
    const label = field.path.map((step) => (typeof step === "number" ? step + 1 : step)).join(" › ") || wording().whole;
    row.setAttribute("aria-label", label);
    row.querySelector("[data-path]").textContent = label;
    models.append(new Option(`${models.label}: ${wording().new.toLowerCase()}`, NEW_PARAMETER));
    for (const name of offeredNames()) models.append(new Option(`${models.label}: ${name}`, `{{arg.${name}}}`));
    if (groupOf(argumentIn(field.text))) select.options[0].after(new Option(wording().byField, BY_FIELD));

    const named = typeof value === "string" && value.match(ONE_PLACEHOLDER);
    select.value = named ? `{{${named[1]}}}` : "";
    if (select.selectedIndex < 0) select.value = "";
    if (Array.isArray(value)) select.options[0].text = select.options[0].dataset.list;
    else if (!select.value && field.text.includes("{{")) select.options[0].text = select.options[0].dataset.mixed;
    input.hidden = Boolean(select.value) || Array.isArray(value);
    input.value = typeof value === "string" ? value : field.text;
    row.dataset.isText = typeof value === "string" ? "true" : "";
    showType(row, select.value ? undefined : value);
    warnOfNumber(row, input.value, value);
    return row;
  }

  function showType(row, value) {
    row.querySelector("[data-type]").textContent = wording()[typeOf(value)] ?? "";
  }

  function warnOfNumber(row, typed, value) {
    const becameText = !row.dataset.isText && typeof value === "string" && /^[^a-z{]*\d[^a-z]*$/i.test(typed);
    const warning = THOUSANDS.test(typed.trim()) ? wording().thousands : becameText ? wording().notANumber : "";
    Object.assign(row.querySelector("[data-warning]"), { textContent: warning, hidden: !warning });
  }

  function render(editor) {
    const text = boxOf(editor).value;
    const list = editor.querySelector(".template-fields");
    if (!text.trim()) list.replaceChildren();
    else if (parsed(text) === undefined) list.replaceChildren(document.getElementById("template-unreadable").content.cloneNode(true));
    else list.replaceChildren(...fieldsOf(text).slice(0, MAX_ROWS).map(rowFor));
  }

  const renderAll = () => form().querySelectorAll("[data-template]").forEach(render);

  // A number stays a number while what is typed is one, with a point or a comma.
  function fixedText(row, typed) {
    const literal = typed.trim().replace(/^(-?\d+),(\d{1,2})$/, "$1.$2");
    const isLiteral = parsed(literal) !== undefined && !"[{".includes(literal[0]);
    const text = !row.dataset.isText && isLiteral ? literal : JSON.stringify(typed);
    showType(row, JSON.parse(text));
    warnOfNumber(row, typed, JSON.parse(text));
    return text;
  }

  function chosenText(box, field, choice) {
    if (choice === BY_FIELD) return splitParameter(argumentIn(field.text));
    const key = JSON.stringify([box.name, field.path]);
    const isExample = !ONE_PLACEHOLDER.test(JSON.parse(field.text)) || field.text.startsWith("[");
    if (isExample) examples.set(key, field.text);
    // An imported field has no example, so its parameter says which type a fixed value must have.
    if (!examples.has(key)) examples.set(key, BLANKS[parameters().type(argumentIn(field.text))] ?? '""');
    const example = examples.get(key);
    if (!choice) return example;
    return JSON.stringify(choice === NEW_PARAMETER ? `{{arg.${createParameter(field.path, example)}}}` : choice);
  }

  function applyRow(editor, row, control) {
    const box = boxOf(editor);
    const position = [...row.parentElement.children].indexOf(row);
    const field = fieldsOf(box.value)[position];
    const isChoice = control.matches("select");
    const text = isChoice ? chosenText(box, field, control.value) : fixedText(row, control.value);
    box.setRangeText(text, field.start, field.end);
    if (!isChoice) return;
    argumentsIn(text).forEach(bringBack);
    // A list comes back as it was left, so the parameters inside it must be able to come back too.
    if (!argumentIn(field.text)) for (const name of argumentsIn(field.text)) created.delete(name);
    argumentsIn(field.text).forEach(removeIfUnused);
    renderAll();
    editor.querySelectorAll(".template-field select")[position]?.focus();
  }

  document.addEventListener("input", ({ target }) => {
    const [editor, row] = [target.closest("[data-template]"), target.closest(".template-field")];
    if (row) applyRow(editor, row, target);
    else if (editor) render(editor);
    else if (target.closest(".parameters")) renderAll();
  });

  // An example pasted as `a=1&b=2` becomes JSON.
  document.addEventListener("paste", (event) => {
    const box = event.target;
    const text = event.clipboardData.getData("text").trim();
    if (!box.matches("[data-template] textarea[name]") || box.value.trim() || !QUERY_STRING.test(text)) return;
    event.preventDefault();
    const query = new URLSearchParams(text.replace(/^https?:[^?]*/, ""));
    const valueOf = (key) => (query.getAll(key).length > 1 ? query.getAll(key) : query.get(key));
    box.value = JSON.stringify(Object.fromEntries([...query.keys()].map((key) => [key, valueOf(key)])), null, 2);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  });

  renderAll();
  document.addEventListener("htmx:load", ({ target }) => target.matches("form") && renderAll());
})();
