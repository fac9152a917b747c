/** The runs in progress. Each has a terminal, which a later run takes over. */

import * as vscode from "vscode";
import { messageOf } from "../messages";
import type { RunId } from "../server/protocol";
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
    server.listen("runStarted", ({ runId, title, keyboard }) => this.begin(runId, title, keyboard));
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

  dispose(): void {
    for (const terminal of this.terminals) {
      terminal.dispose();
    }
  }

  private begin(runId: RunId, title: string, keyboard: string | null): void {
    const terminal = this.idleTerminal();
    terminal.begin(title, keyboard, () => {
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

  private idleTerminal(): RunTerminal {
    this.terminals = this.terminals.filter((terminal) => !terminal.isClosed);
    let idle = this.terminals.find((terminal) => !terminal.stop);
    if (!idle) {
      idle = new RunTerminal();
      this.terminals.push(idle);
    }
    return idle;
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "gcontext.running", this.running.size > 0);
    this.changed.fire();
  }
}
