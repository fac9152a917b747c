/** The side view of modules, scripts, commands and secrets. */

import * as vscode from "vscode";
import type { Overview } from "../server/overview";
import type { Module, NamedFile, Secret, Workspace } from "../server/protocol";

/** The view's buttons pass the item to their command, which reads `uri` and `name`. */
interface Item extends vscode.TreeItem {
  uri?: string;
  name?: string;
  children?: Item[];
}

// Only sections start open. On a slow machine, VS Code mixes up the children of levels that open at the same time.
const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

function fileItem(kind: string, icon: string, { name, uri, description }: NamedFile): Item {
  return {
    uri,
    label: name,
    description: description ?? undefined,
    tooltip: description || vscode.workspace.asRelativePath(vscode.Uri.parse(uri)),
    contextValue: kind,
    iconPath: new vscode.ThemeIcon(icon),
    command: { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(uri)] },
  };
}

const scriptItem = (script: NamedFile) => fileItem("script", "file-code", script);

const moduleItem = (module: Module) => ({
  ...fileItem("module", "package", module),
  id: module.uri, // So that it stays open when the view is refreshed.
  children: module.scripts.map(scriptItem),
  collapsibleState: module.scripts.length > 0 ? Collapsed : None,
});

const commandItem = (command: NamedFile) => ({
  ...fileItem("command", "terminal", command),
  label: `/${command.name}`,
});

function secretItem({ name, description, modules, present }: Secret, { uri, seals }: Workspace): Item {
  const sealed = seals[name] && `sealed to ${seals[name].join(", ")}`;
  const declared = modules.length > 0 && `Declared by ${modules.join(", ")}`;
  return {
    uri,
    name,
    label: name,
    description: present ? (sealed ?? "set") : "not set",
    tooltip: [sealed ? `${name}, ${sealed}` : name, description, declared].filter(Boolean).join("\n"),
    contextValue: "secret",
    iconPath: present
      ? new vscode.ThemeIcon(sealed ? "lock" : "key")
      : new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground")),
    command: { title: "Set", command: "gcontext.setSecrets", arguments: [{ uri, name }] },
  };
}

function sections(workspace: Workspace, _index: number, all: Workspace[]): Item[] {
  const description = all.length > 1 && workspace.name;
  const manifest = workspace.manifest ? [fileItem("module", "root-folder", workspace.manifest)] : [];
  const contents = {
    Modules: [...manifest, ...workspace.modules.map(moduleItem)],
    Scripts: workspace.scripts.map(scriptItem),
    Commands: workspace.commands.map(commandItem),
    Secrets: workspace.secrets.map((secret) => secretItem(secret, workspace)),
  };
  return Object.entries(contents)
    .filter(([, items]) => items.length > 0)
    .map(([label, children]) => ({
      id: `${workspace.uri} ${label}`,
      label,
      description,
      children,
      collapsibleState: Expanded,
    }));
}

export function showWorkspaceTree(overview: Overview): vscode.Disposable {
  return vscode.window.registerTreeDataProvider<Item>("gcontext.workspace", {
    onDidChangeTreeData: overview.onDidChange,
    getTreeItem: (item) => item,
    getChildren: (item) => (item ? item.children : overview.workspaces.flatMap(sections)),
  });
}
