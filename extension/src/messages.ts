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

type Buttons = Map<string, () => unknown>;

/** A button for each of our commands that a message names, and one for a command that only a terminal has. */
function buttonsFor(message: string): Buttons {
  const { contributes } = vscode.extensions.getExtension("gcontext.gcontext-ls")?.packageJSON ?? {};
  const buttons: Buttons = new Map();
  for (const { command, title } of contributes.commands as vscode.Command[]) {
    if (message.includes(`“gcontext: ${title}”`)) {
      buttons.set(title, () => vscode.commands.executeCommand(command));
    }
  }
  const line = /“(gcontext-ls [\w ./=-]+)”/.exec(message)?.[1];
  if (line) {
    buttons.set("Type It in a Terminal", () => {
      const terminal = vscode.window.createTerminal();
      terminal.show();
      terminal.sendText(line, false); // The user presses Enter.
    });
  }
  return buttons;
}

/** Gives the user's pick of the `choices`. Any other button does its own work. */
async function show(display: Show, message: string, choices: string[], buttons = buttonsFor(message)) {
  const [first = "", ...rest] = message.trim().split("\n");
  const labels = [...choices, ...buttons.keys()];
  let picked: string | undefined;
  if (rest.length > 0) {
    // A notification would run the lines together. A dialog brings its own Cancel.
    const options = { modal: true, detail: rest.join("\n") };
    picked = await display(first, options, ...labels.filter((label) => label !== "Cancel"));
  } else {
    // With no button, a notification shows only the start of its message.
    const needsButton = labels.length === 0 && first.length > ONE_LINE;
    picked = await display(withoutLinks(first), {}, ...(needsButton ? ["OK"] : labels));
  }
  await buttons.get(picked ?? "")?.();
  return choices.find((choice) => choice === picked);
}

/** Shows the first line of a report as a notification. The rest, and its remedies, are behind a button. */
export function summarise(report: string, ...choices: string[]): Promise<string | undefined> {
  const [title = "", ...details] = report.trim().split("\n");
  const display = choices.length > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  const buttons = details.length > 0 ? new Map([["Details", () => inform(report)]]) : undefined;
  return show(display, title, choices, buttons);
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
