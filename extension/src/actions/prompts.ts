/** Prompts. Dismissing one throws `CancellationError`, which ends the command quietly. */

import * as vscode from "vscode";

const SLOW_MILLISECONDS = 500;

export async function answered<Answer>(prompt: Thenable<Answer | undefined>): Promise<Answer> {
  const answer = await prompt;
  if (answer === undefined) {
    throw new vscode.CancellationError();
  }
  return answer;
}

export function ask(options: vscode.InputBoxOptions): Promise<string> {
  return answered(vscode.window.showInputBox({ ignoreFocusOut: true, ...options }));
}

/** Like `ask`, it stays open when a terminal or an editor that is still opening takes the focus. */
export function pick(items: string[], options: vscode.QuickPickOptions): Promise<string> {
  return answered(vscode.window.showQuickPick(items, { ignoreFocusOut: true, ...options }));
}

export const required = (what: string) => (text: string) => (text.trim() ? undefined : `Type ${what}.`);

/** Remembers the choice for the next piece of inline code. */
export async function pickModules(title: string, modules: string[], memory: vscode.Memento): Promise<string[]> {
  if (modules.length === 0) {
    return [];
  }
  const last = memory.get<string[]>("modules", []);
  const items = modules.map((label) => ({ label, picked: last.includes(label) }));
  const placeHolder = "Tick the modules whose dependencies this code needs, if any";
  const options = { title, placeHolder, ignoreFocusOut: true };
  const picked = await answered(vscode.window.showQuickPick(items, { ...options, canPickMany: true }));
  const names = picked.map((item) => item.label);
  await memory.update("modules", names);
  return names;
}

export async function whileBusy<Result>(title: string, work: Promise<Result>): Promise<Result> {
  const ended = work.catch(() => undefined);
  // Quick work shows nothing: VS Code hides any notification that follows three others closely, such as the result.
  const options = { location: vscode.ProgressLocation.Notification, title };
  const timer = setTimeout(() => vscode.window.withProgress(options, () => ended), SLOW_MILLISECONDS);
  await ended;
  clearTimeout(timer);
  return work;
}

/** With a Cancel button. */
export function untilCancelled<Result>(title: string, work: (token: vscode.CancellationToken) => Promise<Result>) {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (_progress, token) => work(token));
}
