/** A new module or script, begun with the snippet that the server offers in an empty file of that kind. */

import * as vscode from "vscode";
import { UserError } from "../messages";
import type { Overview } from "../server/overview";
import type { Target } from "../server/protocol";
import type { Server } from "../server/server";
import { ask, pick } from "./prompts";

const NO_MODULE = "scripts";

const plainName = (name: string) =>
  /^[\p{L}\d][\p{L}\d_.-]*$/u.test(name.trim())
    ? undefined
    : "Use letters, digits, - and _, starting with a letter or digit.";

function rootOf({ uri }: Target): vscode.Uri {
  if (!uri) {
    throw new UserError("No gcontext workspace is open. Run “gcontext: Start a Workspace” first.");
  }
  return vscode.Uri.parse(uri);
}

export async function newModule(server: Server, target: Target): Promise<void> {
  const root = rootOf(target);
  const name = await ask({
    title: "New module",
    prompt: "The service that it is for, such as stripe.",
    validateInput: plainName,
  });
  await begin(server, vscode.Uri.joinPath(root, name.trim(), "module.yaml"), "module");
}

/** The target is a module's manifest, or a workspace. */
export async function newScript(server: Server, target: Target, overview: Overview): Promise<void> {
  const title = "New script";
  const workspace = overview.workspaces.find(({ uri }) => uri === target.uri);
  const modules = (workspace?.modules ?? []).map(({ name }) => name);
  const folders = [...new Set([...(workspace?.manifest ? ["."] : []), ...modules, NO_MODULE])];
  // With no workspace, the target is a manifest, and ".." is its module's folder.
  const folder = workspace ? await pick(folders, { title, placeHolder: "In which folder?" }) : "..";
  const parent = vscode.Uri.joinPath(rootOf(target), folder);
  const fileFor = (name: string) => vscode.Uri.joinPath(parent, `${name.trim().replace(/\.py$/, "")}.py`);
  const validateInput = async (name: string) =>
    plainName(name) ?? (await server.request("checkScriptPath", { uri: fileFor(name).toString() })).error;
  await begin(
    server,
    fileFor(await ask({ title, prompt: "Its name, such as list_invoices.", validateInput })),
    "script",
  );
}

async function begin(server: Server, uri: vscode.Uri, snippet: string): Promise<void> {
  const creation = new vscode.WorkspaceEdit();
  creation.createFile(uri);
  if (!(await vscode.workspace.applyEdit(creation))) {
    throw new UserError(
      `${vscode.workspace.asRelativePath(uri)} exists already, or cannot be written. Choose another name.`,
    );
  }
  const editor = await vscode.window.showTextDocument(uri, { preview: false });
  const items = await server.completions(editor.document, new vscode.Position(0, 0));
  await editor.insertSnippet(new vscode.SnippetString(items.find(({ label }) => label === snippet)?.textEdit?.newText));
  await editor.document.save();
}
