/** Sign-in, pull and push. */

import * as vscode from "vscode";
import { inform, warn } from "../messages";
import type { Conflict, SyncRequest, Target } from "../server/protocol";
import type { Server } from "../server/server";
import { answered, ask, pick, required, whileBusy } from "./prompts";

const IN_BROWSER = "Sign in with a browser";
const WITH_TOKEN = "Paste a token";

export class Cloud {
  constructor(private readonly server: Server) {}

  async login(): Promise<void> {
    const title = "Sign in to the gcontext cloud";
    if ((await pick([IN_BROWSER, WITH_TOKEN], { title })) === IN_BROWSER) {
      void inform((await this.server.execute("login", {})).message);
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
    const { message, conflicts } = await this.server.execute(direction, request);
    if (conflicts.length === 0) {
      void inform(message);
      return;
    }
    await answered(warn(message, "Compare"));
    for (const conflict of conflicts) {
      await compare(conflict);
    }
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

/** The local file goes on the right, which is the side that people edit. */
function compare({ localUri, cloudUri }: Conflict): Thenable<unknown> {
  const local = vscode.Uri.parse(localUri);
  const title = `${vscode.workspace.asRelativePath(local)} (cloud ↔ yours)`;
  return vscode.commands.executeCommand("vscode.diff", vscode.Uri.parse(cloudUri), local, title, { preview: false });
}
