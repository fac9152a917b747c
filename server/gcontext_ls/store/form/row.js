// One secret in the form. page.py puts this file ahead of form.js, in one script.
const byId = (id) => document.getElementById(id);
const STATES = {
  new: "New",
  missing: "Missing",
  set: "Set",
  taken: "Already set",
  typed: "To be saved",
  replaced: "To be replaced",
  removed: "To be removed",
};
/** The names that have a value in the store, which every project on this machine shares. */
const stored = new Set();

class Row {
  static added = 0;
  removed = false;
  revealed = false;
  /** Whether the row said Set before the user typed in it. If not, replacing a value needs their consent. */
  shownAsSet = false;

  /** With no `name`, it is a secret that the user is adding. */
  constructor(name, onChange) {
    this.listedName = name;
    this.onChange = onChange;
    this.item = byId("secret").content.firstElementChild.cloneNode(true);
    this.input = this.part("textarea");
    this.consent = this.part(".consent input");
    this.input.id = `value-${name ?? ++Row.added}`;
    this.part(".name").htmlFor = this.input.id;
    this.part(".name").textContent = name ?? "New secret";
    this.part(".description").id = `about-${this.input.id}`;
    this.input.setAttribute("aria-describedby", this.part(".description").id);
    this.part(".naming").hidden = Boolean(name);
    this.part(".new-name").addEventListener("input", () => (this.consent.checked = false));
    this.item.addEventListener("input", () => this.changed());
    this.part(".reveal").addEventListener("click", () => this.toggle("revealed"));
    this.part(".remove").addEventListener("click", () => (name ? this.toggle("removed") : this.discard()));
    this.draw();
    byId("secrets").append(this.item);
  }

  part(selector) {
    return this.item.querySelector(selector);
  }

  get name() {
    return this.listedName ?? this.part(".new-name").value.trim();
  }

  get description() {
    return this.part(".new-description").value;
  }

  get typed() {
    return !this.removed && this.input.value.trim() !== "";
  }

  get edited() {
    return this.removed || this.typed || (!this.listedName && Boolean(this.name || this.description));
  }

  get mayReplace() {
    return this.shownAsSet || this.consent.checked;
  }

  get state() {
    if (this.removed) return "removed";
    if (this.typed && stored.has(this.name)) return this.mayReplace ? "replaced" : "taken";
    if (this.typed) return "typed";
    if (stored.has(this.name)) return "set";
    return this.listedName ? "missing" : "new";
  }

  /** What the user entered, to put back with `restore`. */
  snapshot() {
    const { listedName, name, description, removed, shownAsSet } = this;
    const entered = { value: this.input.value, agreed: this.consent.checked };
    return { listedName, name, description, removed, shownAsSet, ...entered };
  }

  restore({ name = "", description = "", removed = false, shownAsSet = false, value = "", agreed = false }) {
    this.part(".new-name").value = name;
    this.part(".new-description").value = description;
    this.input.value = value;
    this.consent.checked = agreed;
    Object.assign(this, { removed, shownAsSet, revealed: false });
    this.draw();
  }

  describe({ description, modules }) {
    const tags = modules.map((module) => Object.assign(document.createElement("span"), { textContent: module }));
    this.part(".modules").replaceChildren(...tags);
    this.part(".description").textContent = description;
  }

  toggle(flag) {
    this[flag] = !this[flag];
    this.changed();
  }

  discard() {
    this.item.remove();
    byId("add").focus();
    this.onChange();
  }

  changed() {
    this.draw();
    this.onChange();
  }

  draw() {
    const present = stored.has(this.name);
    if (this.listedName && !this.typed) this.shownAsSet = present;
    this.item.dataset.state = this.state;
    this.part(".state").textContent = STATES[this.state];
    this.input.disabled = this.removed;
    this.input.classList.toggle("revealed", this.revealed);
    const placeholder = present ? "Type to replace the stored value" : "Paste the value";
    this.input.placeholder = this.removed ? "" : placeholder;
    this.part(".consent").hidden = !(this.typed && present && !this.shownAsSet);
    this.part(".note").textContent = this.typed ? remarksOn(this.input.value) : "";
    this.drawButton(".reveal", this.revealed ? "Hide" : "Show", this.typed);
    if (this.listedName) this.drawButton(".remove", this.removed ? "Keep" : "Remove", present || this.removed);
    else this.drawButton(".remove", "Discard", true);
  }

  drawButton(selector, text, shown) {
    const button = this.part(selector);
    button.textContent = text;
    button.hidden = !shown;
    button.setAttribute("aria-label", `${text} ${this.listedName ?? "the new secret"}`);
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
