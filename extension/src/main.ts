/** The entry point. All logic is in the Python server; the extension adds prompts and views around it. */

import * as vscode from "vscode";
import { Cloud } from "./actions/cloud";
import { Runner } from "./actions/runner";
import { offerAdoption } from "./actions/workspace";
import { registerCommands } from "./commands";
import { registerDebugger } from "./debugging";
import { offerMcpServers } from "./mcp";
import { Overview } from "./server/overview";
import { Server } from "./server/server";
import { suggestWhileTyping } from "./suggest";
import { showHistory } from "./views/history";
import { Runs } from "./views/runs";
import { SecretsForm } from "./views/secretsForm";
import { showStatus } from "./views/status";
import { showWorkspaceTree } from "./views/tree";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("gcontext", { log: true });
  server = new Server(context, log);
  const overview = new Overview(server);
  const runs = new Runs(server);
  const form = new SecretsForm(server, context.extensionUri);
  const runner = new Runner(server, form, context.workspaceState);

  context.subscriptions.push(
    log,
    runs,
    form,
    overview.onDidChange(() => form.refresh()),
    registerCommands({ server, overview, runner, runs, form, cloud: new Cloud(server) }),
    showStatus(server, overview, runs),
    showWorkspaceTree(overview),
    showHistory(server, overview),
    registerDebugger(server, runner),
    offerAdoption(server, context.workspaceState),
    suggestWhileTyping(server),
    offerMcpServers(server, overview),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
