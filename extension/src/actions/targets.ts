/** What a command from the palette or a menu is about. Lenses and code actions name their target themselves. */

import * as vscode from "vscode";
import { UserError } from "../messages";
import type { Overview } from "../server/overview";
import type { Target } from "../server/protocol";
import { pick } from "./prompts";

export const isUntitled = ({ uri }: Target) => uri?.startsWith("untitled:") ?? false;

export async function openFile(uri: string): Promise<void> {
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { preview: false });
}

async function activeEditor(): Promise<vscode.TextEditor> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !["file", "untitled"].includes(editor.document.uri.scheme)) {
    throw new UserError("No script is open. Open one, then try again.");
  }
  if (editor.document.isUntitled) {
    // The server sees an untitled buffer only as Python.
    await vscode.languages.setTextDocumentLanguage(editor.document, "python");
  }
  return editor;
}

/** A menu passes a URI, the side view passes its item, and the palette passes nothing. */
export async function fileTarget(...given: (vscode.Uri | Target | undefined)[]): Promise<Target> {
  const [clicked] = given;
  if (given.length > 0 && clicked === undefined) {
    // While the side view refreshes, its buttons lose their item. The active script is not the one that was meant.
    throw new UserError("The view was refreshing, so nothing was done. Click again.");
  }
  if (clicked instanceof vscode.Uri) {
    return { uri: clicked.toString() };
  }
  return { uri: clicked?.uri ?? (await activeEditor()).document.uri.toString() };
}

/** The whole file, when nothing is selected. */
export async function selectionTarget(): Promise<Target> {
  const { document, selection } = await activeEditor();
  const [start, end] = [selection.start, selection.end].map(({ line, character }) => ({ line, character }));
  return { uri: document.uri.toString(), range: start && end && !selection.isEmpty ? { start, end } : undefined };
}

async function pickFolder(uris: string[]): Promise<Target> {
  if (uris.length <= 1) {
    return { uri: uris[0] };
  }
  const paths = uris.map((uri) => vscode.Uri.parse(uri).fsPath);
  return { uri: uris[paths.indexOf(await pick(paths, { placeHolder: "Which folder?" }))] };
}

export async function folderTarget(given?: unknown): Promise<Target> {
  if (given instanceof vscode.Uri) {
    return { uri: given.toString() };
  }
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new UserError("No folder is open. Open the folder that is to hold the workspace, then try again.");
  }
  return pickFolder(folders.map((folder) => folder.uri.toString()));
}

/** The workspace of the active file, else the only one, else the user's pick. It has no `uri` if there is none. */
export async function workspaceTarget(overview: Overview): Promise<Target> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const around = active ? overview.around(active) : [];
  return pickFolder((around.length > 0 ? around : overview.workspaces).map(({ uri }) => uri));
}
