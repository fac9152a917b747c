/** The prompts before a run: modules, arguments and missing secrets. `Runs` shows what follows. */

import * as path from "node:path";
import * as vscode from "vscode";
import { withoutLinks } from "../messages";
import type { Description, RunRequest, Started, Target } from "../server/protocol";
import type { Server } from "../server/server";
import type { FormTab, SecretsForm } from "../views/secretsForm";
import { ask, pickModules } from "./prompts";
import { isUntitled } from "./targets";

type Wait = "saved" | "waived" | "abandoned";

const isCommandFile = ({ uri = "" }: RunRequest) => uri.endsWith(".md");

export class Runner {
  /** The runs that wait for secrets. */
  private readonly waiting = new Map<number, { uri?: string; end: (outcome: Wait) => void }>();
  private lastWaitId = 0;
  private readonly latestArguments = new Map<string | undefined, RunRequest["args"]>();

  constructor(
    private readonly server: Server,
    private readonly form: SecretsForm,
    readonly memory: vscode.Memento,
  ) {}

  async run(request: RunRequest, { withArguments = false } = {}): Promise<void> {
    const isInline = Boolean(request.range) || isUntitled(request);
    if (!isInline && !withArguments && !isCommandFile(request)) {
      await this.start("run", request);
      return;
    }
    const about = await this.server.request("describe", { uri: request.uri });
    const modules = request.modules ?? (isInline ? await pickModules("Run", about.modules, this.memory) : undefined);
    const needsArguments = isCommandFile(request) ? about.takesInput : withArguments;
    const args = request.args ?? (needsArguments ? await this.askArguments(request, about) : undefined);
    await this.start(needsArguments ? "runWithArguments" : "run", { ...request, modules, args });
  }

  /** With no arguments of its own, it repeats those of the file's latest run. */
  debug(request: RunRequest): Promise<Started> {
    return this.start("debug", { ...request, args: request.args ?? this.latestArguments.get(request.uri) });
  }

  /** Starts a run that is waiting for secrets, without them. */
  waive({ waitId = this.lastWaitId }: Target & { waitId?: number }): void {
    this.waiting.get(waitId)?.end("waived");
  }

  async askArguments(request: RunRequest, about: Description, verb = "Run"): Promise<string> {
    const file = path.posix.parse(vscode.Uri.parse(request.uri ?? "").path);
    // The server forgets when it restarts.
    const key = `arguments:${request.uri}`;
    const isOneText = isCommandFile(request) && !about.quotesInput;
    const advice = isOneText ? "The command's input." : "Arguments, quoted as in a shell.";
    const typed = await ask({
      title: isCommandFile(request) ? `${verb} /${file.name}` : `${verb} ${file.base}`,
      prompt: about.usage ? `${advice} Usage: ${withoutLinks(about.usage)}` : advice,
      value: this.memory.get(key, about.lastArguments),
    });
    await this.memory.update(key, typed);
    return typed;
  }

  private async start(command: "run" | "runWithArguments" | "debug", request: RunRequest): Promise<Started> {
    this.latestArguments.set(request.uri, request.args);
    const started = await this.server.execute(command, request);
    const { missingSecrets } = started;
    if (!missingSecrets) {
      return started;
    }
    const tab = await this.form.show({ uri: request.uri, names: missingSecrets });
    const outcome = await this.waitFor(missingSecrets, tab, request);
    if (outcome === "abandoned") {
      return {};
    }
    tab.closeIfIdle();
    return this.start(command, { ...request, allowMissing: outcome === "waived" });
  }

  /** Says why the form opened. Only a progress notification can be taken down again. */
  private async waitFor(names: string[], tab: FormTab, { uri }: RunRequest): Promise<Wait> {
    // Clicking Run twice must not start the script twice.
    for (const run of this.waiting.values()) {
      if (run.uri === uri) {
        run.end("abandoned");
      }
    }
    const waitId = ++this.lastWaitId;
    const link = `command:gcontext.runAnyway?${encodeURIComponent(JSON.stringify([{ waitId }]))}`;
    const title = `The run needs ${names.join(", ")}, and starts once you save. [Run anyway](${link})`;
    let subscription: vscode.Disposable | undefined;
    const outcome = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_progress, cancellation) =>
        new Promise<Wait>((end) => {
          this.waiting.set(waitId, { uri, end });
          cancellation.onCancellationRequested(() => end("abandoned"));
          subscription = tab.waitFor(names, (saved) => end(saved ? "saved" : "abandoned"));
        }),
    );
    subscription?.dispose();
    this.waiting.delete(waitId);
    return outcome;
  }
}
