/** The secrets form. The server renders the page; what is typed there goes, unread, to a process of its own. */

import * as vscode from "vscode";
import { messageOf, warn } from "../messages";
import type { SecretsRequest } from "../server/protocol";
import type { Server } from "../server/server";

type PageMessage =
  { type: "ready" } | { type: "draft"; draft: string } | { type: "save"; payload: string } | { type: "close" };

interface Answer {
  ok: boolean;
  message: string;
  warning?: boolean;
}

interface Page {
  html: string;
  state: { secrets: { name: string; present: boolean }[]; registered: string[] };
}

/** Keeps one tab for each workspace, so that opening the form again loses nothing that is typed in it. */
export class SecretsForm {
  private readonly tabs = new Map<string, FormTab>();

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {}

  get isOpen(): boolean {
    return [...this.tabs.values()].some((tab) => tab.panel);
  }

  async show(request: SecretsRequest): Promise<FormTab> {
    const page = await this.server.request("secretsForm", request);
    const tab = this.tabs.get(page.cwd) ?? new FormTab(this.server, this.extensionUri, page.cwd);
    this.tabs.set(page.cwd, tab);
    tab.show(request, page);
    return tab;
  }

  /** Follows changes that were made elsewhere. */
  refresh(): void {
    for (const tab of this.tabs.values()) {
      void tab.refresh();
    }
  }

  dispose(): void {
    for (const tab of this.tabs.values()) {
      tab.discard();
    }
  }
}

/** The form of one workspace. It outlives its panel, which VS Code closes without asking. */
export class FormTab {
  panel?: vscode.WebviewPanel;
  private pageIsReady = Promise.resolve();
  private saving = Promise.resolve();
  /** The page's unsaved edits, which hold values. They stay in memory, and go nowhere but back to the page. */
  private draft = "";
  private uri?: string;
  /** Names that were asked for, and so have a row even if nothing declares them. */
  private readonly askedFor = new Set<string>();
  /** For each run that waits: the names that it needs, and how to wake it. */
  private readonly waiting = new Map<(saved: boolean) => void, string[]>();

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
    private readonly cwd: string,
  ) {}

  show({ uri, name, names = [] }: SecretsRequest, page: Page): void {
    this.uri = uri;
    for (const each of name ? [name, ...names] : names) {
      if (!page.state.registered.includes(each)) {
        this.askedFor.add(each);
      }
    }
    if (this.panel) {
      this.panel.reveal();
      void this.post({ type: "show", state: page.state });
    } else {
      this.open(page.html);
    }
  }

  /** Calls `wake` with true once a save leaves none of the names missing, or with false if the form is given up. */
  waitFor(names: string[], wake: (saved: boolean) => void): vscode.Disposable {
    this.waiting.set(wake, names);
    return new vscode.Disposable(() => this.waiting.delete(wake));
  }

  async refresh(): Promise<void> {
    await this.saving;
    const page = this.panel && (await this.render());
    if (page) {
      await this.post({ type: "show", state: { ...page.state, focus: null } });
    }
  }

  closeIfIdle(): void {
    if (!this.draft && this.waiting.size === 0) {
      this.discard();
    }
  }

  discard(): void {
    const { panel } = this;
    this.panel = undefined;
    this.draft = "";
    this.askedFor.clear();
    panel?.dispose();
    for (const wake of this.waiting.keys()) {
      wake(false);
    }
  }

  private open(html: string, { save = false } = {}): void {
    const panel = vscode.window.createWebviewPanel("gcontext.secrets", "Secrets", vscode.ViewColumn.Active, {
      enableScripts: true,
      localResourceRoots: [],
      // The page keeps no state, so a half-filled form would be lost behind another tab.
      retainContextWhenHidden: true,
    });
    this.panel = panel;
    this.pageIsReady = new Promise((resolve) => {
      panel.webview.onDidReceiveMessage((message: PageMessage) => {
        if (message.type === "ready") {
          resolve();
          // A page also loads anew when its tab moves to another window.
          if (this.draft) {
            void panel.webview.postMessage({ type: "restore", draft: this.draft, save });
          }
          save = false;
        } else if (message.type === "draft") {
          this.draft = message.draft;
          panel.title = this.draft ? "Secrets (unsaved)" : "Secrets";
        } else if (message.type === "save") {
          this.saving = this.save(message.payload);
        } else {
          panel.dispose();
        }
      });
      panel.onDidDispose(() => resolve());
    });
    panel.onDidDispose(() => this.panel === panel && this.closedByUser(html));
    panel.iconPath = vscode.Uri.joinPath(this.extensionUri, "media", "icon.png");
    panel.webview.html = html;
  }

  private async closedByUser(lastHtml: string): Promise<void> {
    this.panel = undefined;
    await this.saving;
    const choice = this.draft ? await askAboutDraft() : "Discard";
    const page = choice === "Discard" ? undefined : await this.render();
    if (this.panel) {
      return; // It was opened again meanwhile, with the draft.
    }
    if (choice === "Discard") {
      this.discard();
    } else {
      this.open(page?.html ?? lastHtml, { save: choice === "Save" });
    }
  }

  private async save(payload: string): Promise<void> {
    const reach = vscode.workspace.isTrusted ? [] : ["--no-cloud"];
    const answer: Answer = await this.server
      .pipe(payload, ["secrets", "save-form", "--format", "json", ...reach], this.cwd)
      .then(JSON.parse)
      .catch((error) => ({ ok: false, message: messageOf(error) }));
    answer.message = await this.server.request("reword", { message: answer.message }).catch(() => answer.message);
    const page = answer.ok ? await this.render() : undefined;
    await this.post({ type: "answer", answer });
    if (!answer.ok) {
      return;
    }
    this.draft = "";
    // A waiting run is about to close the page, so the outcome is also shown outside it.
    if (answer.warning) {
      void warn(answer.message);
    } else {
      vscode.window.setStatusBarMessage(`$(check) ${answer.message}`, 5000);
    }
    if (page) {
      await this.post({ type: "show", state: { ...page.state, focus: null } });
    }
    const missing = page?.state.secrets.filter((secret) => !secret.present) ?? [];
    for (const [wake, names] of this.waiting) {
      if (!missing.some((secret) => names.includes(secret.name))) {
        wake(true);
      }
    }
  }

  /** Gives nothing while the server is down, which must cost neither a save nor a draft. */
  private render(): Promise<Page | undefined> {
    return this.server.request("secretsForm", { uri: this.uri, names: [...this.askedFor] }).catch(() => undefined);
  }

  private async post(message: object): Promise<void> {
    await this.pageIsReady;
    await this.panel?.webview.postMessage({ ...message, askedFor: [...this.askedFor] });
  }
}

async function askAboutDraft(): Promise<string> {
  const choice = await vscode.window.showWarningMessage(
    "The secrets form has changes that are not saved.",
    { modal: true },
    { title: "Save" },
    { title: "Discard" },
    { title: "Keep Editing", isCloseAffordance: true },
  );
  return choice?.title ?? "Keep Editing";
}
