/** The status bar: the server's state, the missing secrets and the profile, and Stop during a run. */

import * as vscode from "vscode";
import type { Overview } from "../server/overview";
import type { Server } from "../server/server";
import type { Runs } from "./runs";

const LINKS =
  "[Set Secrets](command:gcontext.setSecrets) · [Restart](command:gcontext.restart) · " +
  "[Show Logs](command:gcontext.showLogs)";

interface Look {
  text: string;
  detail: string;
  command: string;
  background?: string;
}

function lookOf(server: Server, overview: Overview): Look {
  if (server.state === "starting") {
    return { text: "$(loading~spin) gcontext", detail: "Starting…", command: "gcontext.showLogs" };
  }
  if (server.state === "off") {
    const detail = "The language server is not running. Click to restart it.";
    return { text: "$(error) gcontext", detail, command: "gcontext.restart", background: "errorBackground" };
  }
  const secrets = overview.workspaces.flatMap((workspace) => workspace.secrets);
  const missing = new Set(secrets.filter((secret) => !secret.present).map((secret) => secret.name));
  const command = "gcontext.setSecrets";
  if (missing.size === 0) {
    const absent = overview.workspaces.length > 0 ? "No secret is declared yet." : "No workspace is open.";
    const detail = secrets.length > 0 ? "Every declared secret is set." : absent;
    return { text: "$(key) gcontext", detail, command };
  }
  const text = `$(key) gcontext: ${missing.size} ${missing.size === 1 ? "secret" : "secrets"} missing`;
  return { text, detail: `Not set: ${[...missing].join(", ")}`, command };
}

function createItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  return Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority), { name });
}

function setVisible(item: vscode.StatusBarItem, visible: boolean): void {
  if (visible) {
    item.show();
  } else {
    item.hide();
  }
}

export function showStatus(server: Server, overview: Overview, runs: Runs): vscode.Disposable {
  const status = createItem("status", "gcontext", 1);
  const profile = createItem("profile", "gcontext: Profile", 0.5);
  profile.command = "gcontext.useProfile";
  const stop = createItem("stop", "gcontext: Stop", 0);
  stop.command = "gcontext.stop";
  stop.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");

  function update(): void {
    const look = lookOf(server, overview);
    const tooltip = new vscode.MarkdownString().appendText(look.detail).appendMarkdown(`\n\n${LINKS}`);
    tooltip.isTrusted = { enabledCommands: ["gcontext.setSecrets", "gcontext.restart", "gcontext.showLogs"] };
    status.text = look.text;
    status.tooltip = tooltip;
    status.command = look.command;
    status.backgroundColor = look.background && new vscode.ThemeColor(`statusBarItem.${look.background}`);
    const inPython = vscode.window.activeTextEditor?.document.languageId === "python";
    setVisible(status, server.state !== "running" || overview.workspaces.length > 0 || inPython);

    const active = vscode.window.activeTextEditor?.document.uri;
    const around = active ? overview.around(active) : [];
    const profiles = new Set((around.length > 0 ? around : overview.workspaces).map((each) => each.profile));
    profile.text = `$(account) ${[...profiles].join(", ")}`;
    profile.tooltip = "The profile whose values scripts get. Click to switch.";
    setVisible(profile, profiles.size > 0);

    const { titles } = runs;
    stop.text = `$(debug-stop) Stop ${titles.length === 1 ? titles[0] : `${titles.length} runs`}`;
    setVisible(stop, titles.length > 0);
  }

  const changes = [server.onDidChangeState, overview.onDidChange, runs.onDidChange];
  return vscode.Disposable.from(
    status,
    profile,
    stop,
    vscode.window.onDidChangeActiveTextEditor(update),
    ...changes.map((onChange) => onChange(update)),
  );
}
