/** Puts `gcontext-ls` on the PATH of the editor's terminals. */

import * as fs from "node:fs/promises";
import * as path from "node:path";
import type * as vscode from "vscode";
import type { Program } from "../process";

/** Through a script in a folder of its own, as the server's environment also holds a `python` and a `uv`. */
export async function addToTerminalPath(context: vscode.ExtensionContext, program: Program): Promise<void> {
  const folder = path.join(context.globalStorageUri.fsPath, "bin");
  const words = [program.command, ...program.args];
  await fs.mkdir(folder, { recursive: true });
  if (process.platform === "win32") {
    const line = words.map((word) => `"${word.replaceAll("%", "%%")}"`).join(" ");
    await fs.writeFile(path.join(folder, "gcontext-ls.cmd"), `@${line} %*\r\n`);
  } else {
    const line = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
    await fs.writeFile(path.join(folder, "gcontext-ls"), `#!/bin/sh\nexec ${line} "$@"\n`, { mode: 0o755 });
  }
  const variables = context.environmentVariableCollection;
  variables.description = "Adds the gcontext-ls command";
  // Last, so that one that the user installed wins. A login shell resets the PATH, so it is added after that too.
  variables.append("PATH", path.delimiter + folder, { applyAtProcessCreation: true, applyAtShellIntegration: true });
}
