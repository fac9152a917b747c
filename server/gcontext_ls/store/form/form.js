// A typed value is kept in memory only: never in the webview's state, in storage or in the address.
const UPPER_SNAKE_CASE = /^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$/;
const { state: firstState, webview } = JSON.parse(byId("data").textContent);
const host = webview ? editorHost() : browserHost();
let rows = [];
let saving = false;
/** The names that the last save would have changed for other workspaces too. */
let shared = [];

// Both hosts have the same four methods. `save` resolves to an `Answer` of page.py.
function editorHost() {
  const editor = acquireVsCodeApi();
  let answered = () => {};
  window.addEventListener("message", ({ data }) => {
    if (data?.type === "answer") answered(data.answer);
    if (data?.type === "show") show(data.state, data.askedFor);
    if (data?.type === "restore") restore(JSON.parse(data.draft), data.save);
  });
  editor.postMessage({ type: "ready" });
  return {
    save(payload) {
      editor.postMessage({ type: "save", payload });
      return new Promise((resolve) => (answered = resolve));
    },
    saved: ({ message, warning }) => say(message, warning ? "warning" : "saved"),
    // A tab cannot refuse to close, so the extension holds a draft and asks afterwards.
    changed() {
      const edits = rows.filter((row) => row.edited).map((row) => row.snapshot());
      editor.postMessage({ type: "draft", draft: edits.length ? JSON.stringify(edits) : "" });
    },
    close: () => editor.postMessage({ type: "close" }),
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
  const end = (title, details) => {
    rows = [];
    byId("form").remove();
    byId("ended").hidden = false;
    byId("ended").querySelector("h1").textContent = title;
    byId("details").textContent = details;
    byId("ended").focus();
  };
  const isEdited = () => rows.some((row) => row.edited);
  window.addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
  window.addEventListener("pagehide", clearRows);
  return {
    save: (payload) => request("POST", payload),
    saved: ({ message, warning }) => end(warning ? "Saved in part" : "Saved", message.replace(/^Saved\. ?/, "")),
    changed() {},
    async close() {
      if (isEdited() && !confirm("Close the form and discard what you typed?")) return;
      await request("DELETE");
      end("Closed without saving", "");
    },
  };
}

function addRow(name) {
  const row = new Row(name, changed);
  rows.push(row);
  return row;
}

function rowFor(name) {
  return rows.find((row) => row.listedName === name) ?? addRow(name);
}

function changed() {
  if (byId("message")?.className === "saved") say("");
  byId("shared")?.toggleAttribute("hidden", true); // It is gone once the form has ended.
  rows = rows.filter((row) => row.item.isConnected);
  host.changed();
}

/** Brings the list up to date with a `FormState` of page.py, and keeps whatever is typed. */
function show(state, askedFor = []) {
  const { secrets, stored: names, focus, profile } = state;
  shown = state;
  byId("profile").textContent = `Profile: ${profile}`;
  stored.clear();
  for (const name of names) stored.add(name);
  const wanted = [...askedFor, ...secrets.map(({ name }) => name)];
  const isGone = (row) => row.listedName && !row.edited && !wanted.includes(row.listedName);
  for (const row of rows.filter(isGone)) row.item.remove();
  rows = rows.filter((row) => row.item.isConnected);
  for (const status of secrets) rowFor(status.name).describe(status);
  for (const row of rows) row.draw();
  byId("tally").textContent = tally();
  if (focus) rowFor(focus).input.focus();
}

function tally() {
  const listed = rows.filter((row) => row.listedName);
  const missing = listed.filter((row) => !stored.has(row.name)).length;
  if (listed.length === 0) return "None declared yet";
  return missing ? `${missing} of ${listed.length} missing` : "All set";
}

function restore(edits, thenSave) {
  clearRows();
  for (const edit of edits) (edit.listedName ? rowFor(edit.listedName) : addRow()).restore(edit);
  rows.find((row) => row.edited)?.input.focus();
  changed();
  if (thenSave) save();
}

function clearRows() {
  for (const row of rows) {
    row.restore({});
    if (!row.listedName) row.item.remove();
  }
  changed();
}

function say(text, tone = "") {
  byId("message").textContent = text;
  byId("message").className = tone;
}

function faultInName(row) {
  if (!UPPER_SNAKE_CASE.test(row.name)) return "Write the name in capitals and underscores, as in STRIPE_API_KEY.";
  const isListed = rows.some((other) => other !== row && other.name === row.name);
  return isListed ? `${row.name} is already in the list. Type its value there.` : "";
}

/** Says what stops this row from being saved, if anything does, and moves the focus there. */
function pointAtFault(row) {
  const fault = row.listedName ? "" : faultInName(row);
  row.part(".new-name").setAttribute("aria-invalid", Boolean(fault));
  if (fault) {
    say(fault, "failed");
    row.part(".new-name").focus();
  }
  return Boolean(fault);
}

/** A `Submission` of page.py. */
function submission(edited, choice) {
  const changes = { values: Object.create(null), remove: [], add: {}, replace: [], link: [], settings: [], secrets: [] };
  Object.assign(changes, { seal: Object.create(null), unseal: [] });
  for (const row of edited) {
    if (row.resealed && row.hosts === false) changes.unseal.push(row.name);
    else if (row.resealed) changes.seal[row.name] = row.hosts;
    if (!row.listedName) changes.add[row.name] = row.description;
    if (row.removed) changes.remove.push(row.name);
    if (row.linked) changes.link.push(row.name);
    if (row.typed) changes.values[row.name] = row.input.value;
    if (row.typed && row.mayReplace) changes.replace.push(row.name);
    if (row.isSetting) changes.settings.push(row.name);
    else if (row.plain === false) changes.secrets.push(row.name);
  }
  const unasked = edited.filter((row) => row.typed && row.shownAsSet).map((row) => row.name);
  const unregister = edited.filter((row) => row.unregistered).map((row) => row.name);
  return JSON.stringify({ ...changes, unregister, ...choice, unasked, profile: shown.profile });
}

/** `choice` is the user's answer about values that other workspaces use. */
async function save(choice = {}) {
  const edited = rows.filter((row) => row.edited);
  if (saving || edited.some(pointAtFault)) return;
  if (edited.length === 0) return say("Nothing has changed yet.");
  const focused = document.activeElement;
  say("Saving…");
  // Inert, because a save ends by clearing the rows, and would clear what was typed meanwhile.
  saving = byId("secrets").inert = true;
  const answer = await host.save(submission(edited, choice));
  saving = byId("secrets").inert = false;
  focused.focus();
  if (answer.ok) {
    clearRows();
    host.saved(answer);
  } else {
    say(answer.message, "failed");
    askConsent(answer.taken ?? []);
    if (answer.shared?.length) offerProfile(answer);
  }
}

/** The server refused to replace these values, which may have been stored since the page was drawn. */
function askConsent(taken) {
  for (const name of taken) stored.add(name);
  for (const row of rows) row.draw();
  rows.find((row) => taken.includes(row.name))?.consent.focus();
}

function offerProfile(answer) {
  shared = answer.shared;
  byId("shared").hidden = false;
  byId("new-profile").hidden = byId("save-apart").hidden = !answer.offer;
  byId("new-profile").value = answer.offer;
  byId("save-apart").focus();
}

const addNewSecret = () => addRow().part(".new-name").focus();
if (navigator.platform.startsWith("Mac")) byId("modifier").textContent = "⌘";
byId("add").addEventListener("click", addNewSecret);
byId("save").addEventListener("click", () => save());
byId("save-apart").addEventListener("click", () => save({ newProfile: byId("new-profile").value }));
byId("save-for-all").addEventListener("click", () => save({ replaceShared: shared }));
byId("close").addEventListener("click", host.close);
byId("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    save();
  }
});

show(firstState);
if (rows.length === 0) addNewSecret();
else if (!firstState.focus) rows[0].input.focus();
