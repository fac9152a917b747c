/** Sign-in, pull and push, and merging what has changed on both sides. */

import * as vscode from "vscode";
import { inform, summarise, warn } from "../messages";
import { saveIfEdited } from "../server/otherFiles";
import type { SyncRequest, Target } from "../server/protocol";
import type { Server } from "../server/server";
import { answered, ask, pick, required, untilCancelled, whileBusy } from "./prompts";

const IN_BROWSER = "Sign in with a browser";
const WITH_TOKEN = "Paste a token";

export class Cloud {
  /** The files whose diff has the button Mark Resolved. */
  private readonly merging = new Set<string>();

  constructor(private readonly server: Server) {}

  async login(): Promise<void> {
    const title = "Sign in to the gcontext cloud";
    if ((await pick([IN_BROWSER, WITH_TOKEN], { title })) === IN_BROWSER) {
      const signIn = (token: vscode.CancellationToken) => this.server.execute("login", {}, token);
      void inform((await untilCancelled("Waiting for you to sign in, in your browser…", signIn)).message);
      return;
    }
    const token = await ask({ title, prompt: "Your token.", password: true, validateInput: required("a token") });
    void inform(await whileBusy("Signing in…", this.server.pipe(token, ["login"])));
  }

  async logout(): Promise<void> {
    void inform((await this.server.execute("logout", {})).message);
  }

  async status(target: Target): Promise<void> {
    void inform((await whileBusy("Asking the cloud…", this.server.execute("status", target))).message);
  }

  async sync(direction: "pull" | "push", request: SyncRequest): Promise<void> {
    await offerToSave(direction);
    const title = direction === "pull" ? "Pulling from the cloud…" : "Pushing to the cloud…";
    const { message, conflicts } = await whileBusy(title, this.server.execute(direction, request));
    if (conflicts.length === 0) {
      void summarise(message);
      return;
    }
    await answered(summarise(message, "Merge"));
    for (const { localUri } of conflicts) {
      await this.merge({ uri: localUri });
    }
  }

  /** The local file goes on the right, which is the side that people edit. */
  async merge(target: Target): Promise<void> {
    const { localUri, cloudUri } = await this.server.execute("mergeConflict", target);
    const [cloud, local] = [vscode.Uri.parse(cloudUri), vscode.Uri.parse(localUri)];
    this.merging.add(local.fsPath);
    await vscode.commands.executeCommand("setContext", "gcontext.merging", [...this.merging]);
    const title = `${vscode.workspace.asRelativePath(local)} (cloud ↔ yours)`;
    await vscode.commands.executeCommand("vscode.diff", cloud, local, title, { preview: false });
  }

  async markResolved({ uri = "" }: Target): Promise<void> {
    const local = vscode.Uri.parse(uri);
    await saveIfEdited(local);
    const { message, cloudUri } = await this.server.execute("markResolved", { uri });
    this.merging.delete(local.fsPath);
    await vscode.commands.executeCommand("setContext", "gcontext.merging", [...this.merging]);
    const showsCopy = ({ input }: vscode.Tab) =>
      input instanceof vscode.TabInputTextDiff && input.original.fsPath === vscode.Uri.parse(cloudUri).fsPath;
    await vscode.window.tabGroups.close(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(showsCopy)));
    void inform(message);
  }
}

async function offerToSave(direction: string): Promise<void> {
  if (vscode.workspace.textDocuments.some((document) => document.isDirty && !document.isUntitled)) {
    const question = `Save your changes first?\nA ${direction} sees only what is on disk.`;
    if ((await answered(warn(question, "Save All", "Continue Without Saving"))) === "Save All") {
      await vscode.workspace.saveAll(false);
    }
  }
}
