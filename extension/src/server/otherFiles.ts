/**
 * VS Code leaves the other files that a fix or a rename has edited unsaved, while agents read them from disk.
 * We save them, unless they hold unsaved work of the user's.
 */

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { UserError } from "../messages";

/** Call it before the edit, and call the result after. */
function prepareToSave(wanted: (document: vscode.TextDocument) => boolean): () => Promise<unknown> {
  const unsaved = () => vscode.workspace.textDocuments.filter((document) => document.isDirty && !document.isUntitled);
  const before = new Set(unsaved());
  return () =>
    Promise.all(
      unsaved()
        .filter((document) => !before.has(document) && wanted(document))
        .map((document) => document.save()),
    );
}

export async function savingOtherFiles(applyFix: () => unknown): Promise<void> {
  const active = vscode.window.activeTextEditor?.document;
  const save = prepareToSave((document) => document !== active);
  await applyFix();
  await save();
}

export async function saveIfEdited(uri: vscode.Uri): Promise<void> {
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
  if (document?.isDirty && !document.isUntitled && !(await document.save())) {
    throw new UserError(
      `${vscode.workspace.asRelativePath(uri)} could not be saved, so its old text is still on disk.`,
    );
  }
}

/** For each command that a move has edited, its texts before and after. */
const textsAroundMoves = new Map<string, Set<string>>();

function noteTexts(edit: vscode.WorkspaceEdit): Promise<unknown> {
  return Promise.all(
    edit.entries().map(async ([uri]) => {
      const texts = textsAroundMoves.get(uri.toString()) ?? new Set();
      textsAroundMoves.set(uri.toString(), texts.add((await vscode.workspace.fs.readFile(uri)).toString()));
    }),
  );
}

/** Where VS Code undoes our edit along with its move, it does so only in a buffer. */
function saveUndoneEdits(): vscode.Disposable {
  const undone = new Set<vscode.TextDocument>();
  return vscode.workspace.onDidChangeTextDocument(({ document, contentChanges, reason }) => {
    const texts = textsAroundMoves.get(document.uri.toString());
    if (reason !== undefined && (texts?.has(document.getText()) || texts?.has(`\ufeff${document.getText()}`))) {
      undone.add(document);
    } else if (contentChanges.length > 0) {
      undone.delete(document);
    }
    // That it is unsaved may be reported only by the next event.
    if (document.isDirty && undone.delete(document)) {
      void document.save();
    }
  });
}

type EditsForMove = (move: vscode.FileRenameEvent) => Promise<vscode.WorkspaceEdit>;

/** Set from the announcement of a move until it is done. An undo or a redo is not announced. */
let afterAnnouncedMove: (() => unknown) | undefined;

export function followMoves(editsFor: EditsForMove): vscode.Disposable {
  const moved = vscode.workspace.onDidRenameFiles((move) => {
    const after = afterAnnouncedMove ?? (() => catchUp(move, editsFor));
    afterAnnouncedMove = undefined;
    return after();
  });
  return vscode.Disposable.from(moved, saveUndoneEdits());
}

async function catchUp(move: vscode.FileRenameEvent, editsFor: EditsForMove): Promise<void> {
  const versions = () => vscode.workspace.textDocuments.map((document) => document.version).join();
  const before = versions();
  const edit = await editsFor(move);
  if (versions() !== before) {
    return catchUp(move, editsFor); // VS Code may be undoing our edit itself.
  }
  const save = prepareToSave((document) => edit.has(document.uri));
  await vscode.workspace.applyEdit(edit);
  await save();
}

export const saveAfterRenames: Middleware["workspace"] = {
  async willRenameFiles(event, next) {
    const edit = (await next(event)) ?? new vscode.WorkspaceEdit();
    const save = prepareToSave((document) => edit.has(document.uri));
    await noteTexts(edit);
    afterAnnouncedMove = () => save().then(() => noteTexts(edit));
    return edit.size > 0 ? edit : undefined;
  },
};
