/** The prompts for switching a workspace's profile, and for importing a `.env` file. */

import * as vscode from "vscode";
import { inform } from "../messages";
import type { ImportEntry, Target } from "../server/protocol";
import type { Server } from "../server/server";
import type { SecretsForm } from "../views/secretsForm";
import { answered, ask, required } from "./prompts";

const REMARKS = { new: "", same: "already stored", different: "differs from the stored value" };

export async function useProfile(server: Server, target: Target, form: SecretsForm): Promise<void> {
  const { profiles, proposed } = await server.request("profiles", target);
  const items = profiles.map((label, index) => ({ label, description: index === 0 ? "in use" : "" }));
  const fresh = { label: "$(add) New Profile…", description: "" };
  const options = { title: "Profile of this workspace", ignoreFocusOut: true };
  const picked = await answered(vscode.window.showQuickPick([...items, fresh], options));
  const name =
    picked === fresh
      ? await ask({ title: "Name of the new profile", value: proposed, validateInput: required("a name") })
      : picked.label;
  const { message } = await server.execute("useProfile", { ...target, name, new: picked === fresh });
  vscode.window.setStatusBarMessage(`$(check) ${message}`, 5000);
  if (picked === fresh || form.isOpen) {
    await form.show(target);
  }
}

/** Lets the user correct which entries are secrets. Gives the names of the others, the settings. */
export async function pickSettings(entries: ImportEntry[], title: string): Promise<string[]> {
  if (entries.length === 0) {
    return [];
  }
  const items = entries.map(({ name, isSetting, state }) => ({
    label: name,
    description: REMARKS[state],
    picked: !isSetting,
  }));
  const placeHolder = "Ticked entries are secrets, hidden in output. The others are settings.";
  const options = { title, placeHolder, ignoreFocusOut: true };
  const secrets = await answered(vscode.window.showQuickPick(items, { ...options, canPickMany: true }));
  return items.filter((item) => !secrets.includes(item)).map((item) => item.label);
}

/** From the palette, it asks for a file and proposes the workspace's `.env`. */
export async function envFileTarget(workspace: () => Promise<Target>, clicked?: vscode.Uri): Promise<Target> {
  if (clicked instanceof vscode.Uri) {
    return { uri: clicked.toString() };
  }
  const { uri } = await workspace();
  const defaultUri = uri ? vscode.Uri.joinPath(vscode.Uri.parse(uri), ".env") : undefined;
  const [file] = await answered(vscode.window.showOpenDialog({ title: "The .env file to import", defaultUri }));
  return { uri: file?.toString(), workspaceUri: uri } as Target;
}

export async function importEnv(server: Server, target: Target): Promise<void> {
  const { profile, entries } = await server.request("importPlan", target);
  const settings = await pickSettings(entries, `Import into the profile ${profile}`);
  void inform((await server.execute("importEnv", { ...target, settings })).message);
}
