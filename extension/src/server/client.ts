/** One connection to one server process. */

import * as os from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  ShowMessageNotification,
  ShowMessageRequest,
} from "vscode-languageclient/node";
import { complain, inform, warn } from "../messages";
import type { Program } from "../process";
import { forgetRemovedBom, honourLineEnds } from "./hiddenText";
import { saveAfterRenames, saveIfEdited, savingOtherFiles } from "./otherFiles";
import { storeGuard } from "./storeGuard";

export const SERVER_PREFIX = "gcontext.server.";

const FILE_TEXT = /("text": ?)"[^"\\]*(?:\\.[^"\\]*)*"/g;

export const DOCUMENTS = [
  { scheme: "file", language: "python" },
  { scheme: "untitled", language: "python" },
  { scheme: "file", language: "yaml" },
  { scheme: "file", language: "markdown" },
];

/** What the user's settings add to the environment of every `gcontext-ls` process. */
export function settingVariables(): Record<string, string> {
  const origin = vscode.workspace.getConfiguration("gcontext").get("apiUrl", "").trim();
  return origin ? { GCONTEXT_API_URL: origin } : {};
}

const displayFor = (type: MessageType) =>
  type === MessageType.Error ? complain : type === MessageType.Warning ? warn : inform;

export interface Hooks {
  /** A lens or a code action ran a server command. `send` passes it on unchanged. */
  intercept(name: string, argument: object, send: () => unknown): unknown;
  onCrash(): void;
}

export class Client extends LanguageClient {
  constructor(program: Program, log: vscode.LogOutputChannel, hooks: Hooks) {
    const executable = {
      command: program.command,
      args: [...program.args, "serve", "--stdio"],
      options: { cwd: os.homedir(), env: { ...process.env, ...settingVariables() } },
    };
    super("gcontext", "gcontext", executable, clientOptions(log, hooks));
    this.onNotification(ShowMessageNotification.type, ({ type, message }) => void displayFor(type)(message));
    this.onRequest(ShowMessageRequest.type, async ({ type, message, actions = [] }) => {
      const choice = await displayFor(type)(message, ...actions.map((action) => action.title));
      return actions.find((action) => action.title === choice) ?? null;
    });
  }

  /** Only logs. `Server` tells the user once, with Restart and Show Logs. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** A verbose trace quotes each message, and the text of a file such as `.env` holds values. */
function withoutFileText(log: vscode.LogOutputChannel): vscode.LogOutputChannel {
  const trace = (message: string) =>
    log.trace(message.includes("Document/did") ? message.replace(FILE_TEXT, '$1"…"') : message);
  return Object.create(log, { trace: { value: trace } });
}

function clientOptions(log: vscode.LogOutputChannel, hooks: Hooks): LanguageClientOptions {
  return {
    // Any other file is searched for keys.
    documentSelector: [...DOCUMENTS, { scheme: "file" }, { notebook: "jupyter-notebook" }],
    outputChannel: log,
    traceOutputChannel: withoutFileText(log),
    initializationOptions: {
      extension: true,
      trusted: vscode.workspace.isTrusted,
      scan: vscode.workspace.getConfiguration("gcontext").get("checkClosedFiles"),
    },
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        hooks.onCrash();
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    },
    middleware: {
      ...storeGuard,
      workspace: saveAfterRenames,
      provideCodeActions: honourLineEnds,
      executeCommand: (command, args, next) =>
        hooks.intercept(command.slice(SERVER_PREFIX.length), args[0] ?? {}, async () => {
          if (command.endsWith(".clearOutput")) {
            await vscode.window.activeNotebookEditor?.notebook.save(); // The server clears it in the file.
          }
          await savingOtherFiles(() => next(command, args));
          if (command === `${SERVER_PREFIX}moveToStore`) {
            await saveIfEdited(vscode.Uri.parse(args[0].uri)); // Or the key would stay on disk.
          }
          await forgetRemovedBom();
          log.info(`Finished ${command}`);
        }),
    },
  };
}
