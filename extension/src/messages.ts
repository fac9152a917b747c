/** Notifications. They quote file names and other text from the workspace, which must stay text. */

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

/** Something that the user did cannot work. The message says why, and what to do. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification or a prompt makes `[text](command:…)` a link that runs the command. */
export const withoutLinks = (text: string) => text.replaceAll("](", "] (");

const ONE_LINE = 50;

type Show = (message: string, options: vscode.MessageOptions, ...choices: string[]) => Thenable<string | undefined>;

async function show(display: Show, message: string, choices: string[]): Promise<string | undefined> {
  const [first = "", ...rest] = message.trim().split("\n");
  if (rest.length > 0) {
    // A notification would run the lines together. A dialog brings its own Cancel.
    return display(first, { modal: true, detail: rest.join("\n") }, ...choices.filter((choice) => choice !== "Cancel"));
  }
  // With no button, a notification shows only the start of its message.
  const buttons = choices.length === 0 && first.length > ONE_LINE ? ["OK"] : choices;
  return display(withoutLinks(first), {}, ...buttons);
}

export const inform = (message: string, ...choices: string[]) =>
  show(vscode.window.showInformationMessage, message, choices);

export const warn = (message: string, ...choices: string[]) => show(vscode.window.showWarningMessage, message, choices);

export const complain = (message: string, ...choices: string[]) =>
  show(vscode.window.showErrorMessage, message, choices);

/** Reports an error, and runs the command of the button that the user picks. */
export async function offerRemedies(message: string, remedies: Record<string, string>): Promise<void> {
  const choice = await complain(message, ...Object.keys(remedies));
  const command = choice && remedies[choice];
  if (command) {
    await vscode.commands.executeCommand(command);
  }
}

export const SERVER_REMEDIES = { Restart: "gcontext.restart", "Show Logs": "gcontext.showLogs" };

export function report(error: unknown): undefined {
  if (error instanceof UserError || (error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed)) {
    void complain(error.message);
  } else if (!(error instanceof vscode.CancellationError)) {
    void offerRemedies(messageOf(error), SERVER_REMEDIES);
  }
}
