/** Keeps the secret store's own file off the wire, whatever language the editor takes it for. */

import { realpathSync } from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

function realPath(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}

function isAboutStore(params: unknown): boolean {
  const uri = (params as { textDocument?: { uri?: string } } | undefined)?.textDocument?.uri;
  if (!uri?.startsWith("file:")) {
    return false;
  }
  const written = (process.env.MCP_MINIMAL_ENV_FILE || "~/.gcontext/.env").replace(/^~[/\\]/, "");
  const store = path.resolve(os.homedir(), written);
  const file = realPath(vscode.Uri.parse(uri).fsPath);
  // Our own folder also holds the sign-in. A workspace may lie in it too, and its files are served.
  const isOurs = file.startsWith(realPath(path.join(os.homedir(), ".gcontext")) + path.sep);
  return path.relative(realPath(store), file) === "" || (isOurs && !/\.(py|md|ya?ml)$/.test(file));
}

export const storeGuard: Middleware = {
  sendNotification: async (type, next, params) => (isAboutStore(params) ? undefined : next(type, params)),
  sendRequest: async (type, params, token, next) =>
    isAboutStore(params) ? (null as never) : next(type, params, token),
};
