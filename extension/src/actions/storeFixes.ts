/** Quick fixes for the secret store's file, which the language client never shows to the server. */

import * as vscode from "vscode";
import type { Server } from "../server/server";

export function offerStoreFixes(server: Server): vscode.Disposable {
  const kind = vscode.CodeActionKind.QuickFix;
  const provider: vscode.CodeActionProvider = {
    async provideCodeActions(document, _range, { diagnostics }) {
      const finding = diagnostics.find(isAboutStore);
      // The fix is made on disk, where unsaved edits would conflict with it.
      if (!finding || document.isDirty) {
        return [];
      }
      const place = { uri: document.uri.toString(), line: finding.range.start.line };
      const fixes = await server.request("storeFixes", place);
      return fixes.map(({ title, command }) => ({ title, command, kind, diagnostics: [finding] }));
    },
  };
  return vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, {
    providedCodeActionKinds: [kind],
  });
}

function isAboutStore({ source, code }: vscode.Diagnostic): boolean {
  return source === "gcontext" && String(typeof code === "object" ? code.value : code).startsWith("env-");
}
