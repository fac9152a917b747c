/** Starting a workspace, or adopting a folder that has scripts. */

import * as vscode from "vscode";
import { inform, messageOf } from "../messages";
import type { Target } from "../server/protocol";
import type { Server } from "../server/server";
import { openFile } from "./targets";

/** For a folder that has scripts, the server shows its plan and asks. */
export async function startWorkspace(server: Server, target: Target): Promise<void> {
  const { uris, message } = await server.execute("init", target);
  const sample = uris.find((uri) => uri.endsWith(".py"));
  if (sample) {
    await openFile(sample);
    void inform("Started a workspace. To try its script, click “Run with arguments…” above the first line.");
  } else if (message) {
    void inform(message);
  }
}

/** Each folder of loose scripts gets the offer once, whatever the answer. */
export function offerAdoption(server: Server, memory: vscode.Memento): vscode.Disposable {
  async function offer({ name, uri }: vscode.WorkspaceFolder): Promise<void> {
    const [target, key] = [{ uri: uri.toString() }, `offeredAdoption ${uri}`];
    // The second look at `memory` is for a restart of the server during the request.
    if (memory.get(key) || !(await server.request("invitesAdoption", target)).invites || memory.get(key)) {
      return;
    }
    await memory.update(key, true);
    const message = `${name} has scripts that use keys. gcontext can run them with the keys hidden, and moves no file.`;
    if ((await inform(message, "Show the Plan", "No, Thanks")) === "Show the Plan") {
      await vscode.commands.executeCommand("gcontext.init", uri);
    }
  }

  function offerAll(): void {
    if (server.state === "running" && vscode.workspace.isTrusted) {
      for (const folder of vscode.workspace.workspaceFolders ?? []) {
        offer(folder).catch((error) => server.log.error(`Could not look at ${folder.name}: ${messageOf(error)}`));
      }
    }
  }
  return vscode.Disposable.from(
    server.onDidChangeState(offerAll),
    vscode.workspace.onDidChangeWorkspaceFolders(offerAll),
  );
}
