// A typed value lives in its input and nowhere else: not in the webview's state, in storage or in the address.
const byId = (id) => document.getElementById(id);
const { secrets, focus, webview } = JSON.parse(byId("data").textContent);
const UPPER_SNAKE_CASE = /^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$/;
const STATES = { missing: "Missing", set: "Set", typed: "To be saved", removed: "To be removed" };

/** Each host can `save(payload)`, which resolves to `{ok, message}`, and `close()`, and says what follows a save. */
function editorHost() {
  const editor = acquireVsCodeApi();
  let answer = () => {};
  window.addEventListener("message", ({ data }) => data?.type === "result" && answer(data));
  return {
    save(payload) {
      editor.postMessage({ type: "save", payload });
      return new Promise((resolve) => (answer = resolve));
    },
    close: () => editor.postMessage({ type: "close" }),
    saved: () => say("Saved."),
  };
}

function browserHost() {
  const gone = {
    ok: false,
    message: "This form has closed, so nothing was saved. Run `gcontext-ls secrets setup` for a new one.",
  };
  const request = (method, body) =>
    fetch(location.href, { method, body, headers: { "Content-Type": "application/json" } })
      .then((response) => response.json())
      .catch(() => gone);
  const end = (title) => {
    byId("form").remove();
    byId("ended").hidden = false;
    byId("ended").querySelector("h1").textContent = title;
    byId("ended").focus();
  };
  return {
    save: (payload) => request("POST", payload),
    close: () => request("DELETE").then(() => end("Closed without saving")),
    saved: () => end("Saved"),
  };
}

/** One secret. With no `status`, it is one that the user is adding. */
class Row {
  removed = false;
  revealed = false;

  constructor(status) {
    this.status = status;
    this.item = byId("secret").content.firstElementChild.cloneNode(true);
    this.input = this.part("textarea");
    this.input.id = `value-${status?.name ?? ++added}`;
    this.input.addEventListener("input", () => this.draw());
    this.part(".name").htmlFor = this.input.id;
    this.part(".name").textContent = status?.name ?? "New secret";
    this.part(".description").id = `about-${this.input.id}`;
    this.part(".description").textContent = status?.description ?? "";
    this.input.setAttribute("aria-describedby", this.part(".description").id);
    for (const module of status?.modules ?? []) {
      this.part(".modules").append(Object.assign(document.createElement("span"), { textContent: module }));
    }
    this.part(".naming").hidden = Boolean(status);
    this.part(".reveal").addEventListener("click", () => this.toggle("revealed"));
    this.part(".remove").addEventListener("click", () => (status ? this.toggle("removed") : this.discard()));
    this.draw();
    byId("secrets").append(this.item);
    rows.add(this);
  }

  part(selector) {
    return this.item.querySelector(selector);
  }

  get name() {
    return this.status?.name ?? this.part(".new-name").value.trim();
  }

  get typed() {
    return !this.removed && this.input.value.trim() !== "";
  }

  toggle(flag) {
    this[flag] = !this[flag];
    this.draw();
  }

  discard() {
    rows.delete(this);
    this.item.remove();
    byId("add").focus();
  }

  clear() {
    this.input.value = "";
    this.revealed = false;
    this.draw();
  }

  draw() {
    const present = this.status?.present;
    const state = this.removed ? "removed" : this.typed ? "typed" : present ? "set" : "missing";
    this.item.dataset.state = state;
    this.part(".state").textContent = STATES[state];
    this.input.disabled = this.removed;
    this.input.classList.toggle("revealed", this.revealed);
    this.input.placeholder = this.removed ? "" : present ? "Type to replace the stored value" : "Paste the value";
    this.drawButton(".reveal", this.revealed ? "Hide" : "Show", this.typed);
    this.drawButton(".remove", this.removed ? "Keep" : this.status ? "Remove" : "Discard", present || !this.status);
    this.part(".note").textContent = this.typed ? remarksOn(this.input.value) : "";
  }

  drawButton(selector, text, shown) {
    const button = this.part(selector);
    button.textContent = text;
    button.hidden = !shown;
    button.setAttribute("aria-label", `${text} ${this.status?.name ?? "the new secret"}`);
  }
}

/** What masking would hide: the usual ways for a paste to go wrong. */
function remarksOn(value) {
  const lines = value.trim().split("\n").length;
  const remarks = [];
  if (lines > 1) remarks.push(`${lines} lines.`);
  if (/^[ \t]|[ \t]\n?$/.test(value)) remarks.push("It starts or ends with a space, which will be kept.");
  if (/^(["']).*\1$/s.test(value.trim())) remarks.push("It is in quotes, which will be kept.");
  return remarks.join(" ");
}

function say(text, failed = false) {
  byId("message").textContent = text;
  byId("message").classList.toggle("failed", failed);
}

function faultInName(row) {
  if (!UPPER_SNAKE_CASE.test(row.name)) return "Write the name in capitals and underscores, as in STRIPE_API_KEY.";
  const taken = [...rows].some((other) => other !== row && other.name === row.name);
  return taken ? `${row.name} is already in the list. Type its value there.` : "";
}

/** The changes to send, or null after pointing at a name that cannot be added. */
function collect() {
  const changes = { values: Object.create(null), remove: [], add: {} };
  for (const row of rows) {
    if (!row.status && (row.name || row.typed)) {
      const fault = faultInName(row);
      row.part(".new-name").setAttribute("aria-invalid", Boolean(fault));
      if (fault) {
        say(fault, true);
        row.part(".new-name").focus();
        return null;
      }
      changes.add[row.name] = row.part(".new-description").value;
    }
    if (row.removed) changes.remove.push(row.name);
    if (row.typed) changes.values[row.name] = row.input.value;
  }
  return changes;
}

async function save() {
  const changes = saving ? null : collect();
  if (!changes) return;
  if (Object.values(changes).every((part) => Object.keys(part).length === 0)) return say("Nothing has changed yet.");
  saving = true;
  say("Saving…");
  const { ok, message } = await host.save(JSON.stringify(changes));
  saving = false;
  if (!ok) return say(message, true);
  rows.forEach((row) => row.clear());
  host.saved();
}

function tally() {
  const missing = secrets.filter((secret) => !secret.present).length;
  if (secrets.length === 0) return "None declared yet";
  return missing ? `${missing} of ${secrets.length} missing` : "All set";
}

const host = webview ? editorHost() : browserHost();
const rows = new Set();
let added = 0;
let saving = false;
const addRow = () => new Row().part(".new-name").focus();

const listed = secrets.map((status) => new Row(status));
byId("tally").textContent = tally();
if (navigator.platform.startsWith("Mac")) byId("modifier").textContent = "⌘";
byId("add").addEventListener("click", addRow);
byId("save").addEventListener("click", save);
byId("close").addEventListener("click", host.close);
byId("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    save();
  }
});
window.addEventListener("pagehide", () => rows.forEach((row) => row.clear()));

const first = listed.find((row) => row.name === focus) ?? listed[0];
if (first) first.input.focus();
else addRow();
