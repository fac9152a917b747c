/** The side view of past runs. */

import * as vscode from "vscode";
import type { Overview } from "../server/overview";
import type { PastRun } from "../server/protocol";
import type { Server } from "../server/server";

// Terminals and agents run scripts in other processes, so the view asks again while it shows.
const REFRESH_INTERVAL = 2000;

function runItem({
  label,
  uri,
  started,
  origin,
  profile,
  exitCode,
  duration,
  keyDestinations,
}: PastRun): vscode.TreeItem {
  const when = new Date(started * 1000);
  const isToday = when.toDateString() === new Date().toDateString();
  const shortly = when.toLocaleString(vscode.env.language, isToday ? { timeStyle: "short" } : { dateStyle: "short" });
  const ending =
    duration === null ? "Still running, or killed" : `Exit code ${exitCode} after ${duration.toFixed(1)} s`;
  const [icon, colour] = exitCode === 0 ? ["pass", "testing.iconPassed"] : ["error", "testing.iconFailed"];
  return {
    label,
    description: `${shortly} · ${origin}`,
    tooltip: [
      label,
      `${when.toLocaleString(vscode.env.language)}, ${origin}, profile ${profile}`,
      ending,
      ...keyDestinations,
    ].join("\n"),
    iconPath:
      duration === null
        ? new vscode.ThemeIcon("circle-large-outline")
        : new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
    command: uri ? { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(uri)] } : undefined,
  };
}

export function showHistory(server: Server, overview: Overview): vscode.Disposable {
  let runs: PastRun[] = [];
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<PastRun>("gcontext.runs", {
    treeDataProvider: { onDidChangeTreeData: changed.event, getTreeItem: runItem, getChildren: () => runs },
  });

  async function refresh(): Promise<void> {
    if (view.visible && server.state === "running") {
      const uris = overview.workspaces.map(({ uri }) => uri);
      const latest = await server.request("runs", { uris }).catch(() => ({ runs }));
      if (JSON.stringify(latest.runs) !== JSON.stringify(runs)) {
        runs = latest.runs;
        changed.fire();
      }
    }
  }

  const timer = setInterval(refresh, REFRESH_INTERVAL);
  return vscode.Disposable.from(view, view.onDidChangeVisibility(refresh), server.onDidExecute(refresh), {
    dispose: () => clearInterval(timer),
  });
}
