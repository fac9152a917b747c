/** The server's latest account of the open workspaces, which the views and prompts share. */

import * as vscode from "vscode";
import { messageOf } from "../messages";
import { isInside } from "../paths";
import type { Workspace } from "./protocol";
import type { Server } from "./server";

export class Overview {
  workspaces: Workspace[] = [];

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private latestRequest = 0;

  constructor(private readonly server: Server) {
    server.listen("changed", () => this.refresh());
    server.onDidChangeState(() => this.refresh());
    server.onDidExecute(() => this.refresh());
  }

  around(file: vscode.Uri): Workspace[] {
    return this.workspaces.filter(({ uri }) => isInside(file.fsPath, vscode.Uri.parse(uri).fsPath));
  }

  private async refresh(): Promise<void> {
    const request = ++this.latestRequest;
    try {
      const workspaces = this.server.state === "running" ? (await this.server.request("overview", {})).workspaces : [];
      if (request === this.latestRequest && JSON.stringify(workspaces) !== JSON.stringify(this.workspaces)) {
        this.workspaces = workspaces;
        void vscode.commands.executeCommand("setContext", "gcontext.hasWorkspace", workspaces.length > 0);
        if (workspaces.length > 0) {
          tickFirstStep();
        }
        this.changed.fire();
      }
    } catch (error) {
      this.server.log.error(`Could not list the workspaces: ${messageOf(error)}`);
    }
  }
}

/** A walkthrough misses a context that is set before VS Code has loaded it. This is noted even then, though it fails. */
function tickFirstStep(): void {
  vscode.commands
    .executeCommand("welcome.markStepComplete", "gcontext.gcontext-ls#welcome#start")
    .then(undefined, () => {});
}
