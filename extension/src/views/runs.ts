/** The runs in progress. Each has a terminal, which a later run takes over. */

import * as vscode from "vscode";
import { pick } from "../actions/prompts";
import { messageOf } from "../messages";
import type { Notifications, RunId, Target } from "../server/protocol";
import type { Server } from "../server/server";
import { dim, RunTerminal } from "./runTerminal";

const GREEN = "\x1b[0;32m";
const RED = "\x1b[0;31m";

export class Runs {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly running = new Map<RunId, RunTerminal>();
  private terminals: RunTerminal[] = [];

  constructor(private readonly server: Server) {
    server.listen("runStarted", (run) => this.begin(run));
    server.listen("runOutput", ({ runId, text }) => this.running.get(runId)?.write(text));
    server.listen("runEnded", ({ runId, exitCode, summary }) => this.end(runId, exitCode === 0, summary));
    server.onDidChangeState((state) => {
      if (state !== "running") {
        for (const runId of this.running.keys()) {
          this.end(runId, false, "The run ended with the language server.");
        }
      }
    });
  }

  get titles(): string[] {
    return [...this.running.values()].map((terminal) => terminal.title);
  }

  /** The run to stop: the one in this terminal, or the only one, or the user's pick. With no `runId`, all stop. */
  async pick(shown?: vscode.Terminal): Promise<Target & { runId?: RunId }> {
    const runs = [...this.running];
    const [runId] = runs.find(([, run]) => run.terminal === shown) ?? [];
    if (runId !== undefined || runs.length < 2) {
      return { runId };
    }
    const title = await pick([...this.titles, "All runs"], { title: "Stop" });
    return { runId: runs.find(([, run]) => run.title === title)?.[0] };
  }

  dispose(): void {
    for (const terminal of this.terminals) {
      terminal.dispose();
    }
  }

  private begin({ runId, uri, title, keyboard }: Notifications["runStarted"]): void {
    const name = this.unusedTitle(title);
    const terminal = this.idleTerminal(name);
    terminal.uri = uri;
    terminal.begin(name, keyboard, () => {
      this.server.execute("stop", { runId }).catch((error) => this.server.log.error(messageOf(error)));
    });
    terminal.writeLine(dim(`Running ${title}`));
    this.running.set(runId, terminal);
    this.announce();
  }

  private end(runId: RunId, succeeded: boolean, summary: string): void {
    const terminal = this.running.get(runId);
    if (terminal) {
      terminal.end();
      terminal.writeLine(`${succeeded ? GREEN : RED}${summary}\x1b[0m`);
      this.running.delete(runId);
      this.announce();
    }
  }

  private unusedTitle(title: string): string {
    let unused = title;
    for (let number = 2; this.titles.includes(unused); number++) {
      unused = `${title} (${number})`;
    }
    return unused;
  }

  private idleTerminal(name: string): RunTerminal {
    this.terminals = this.terminals.filter((terminal) => !terminal.isClosed);
    let idle = this.terminals.find((terminal) => !terminal.stop);
    if (!idle) {
      idle = new RunTerminal(name);
      this.terminals.push(idle);
    }
    return idle;
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "gcontext.running", this.running.size > 0);
    const paths = [...this.running.values()].map(({ uri }) => vscode.Uri.parse(uri).fsPath);
    void vscode.commands.executeCommand("setContext", "gcontext.runningFiles", paths);
    this.changed.fire();
  }
}
