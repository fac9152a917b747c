/** From inline code to a stored script, and from there to a command. */

import * as vscode from "vscode";
import { inform, UserError, warn } from "../messages";
import type { Overview } from "../server/overview";
import type { Description, PromoteRequest, Target } from "../server/protocol";
import type { Server } from "../server/server";
import { answered, ask, pickModules, required } from "./prompts";
import { isUntitled, openFile, selectionTarget, workspaceTarget } from "./targets";

async function describeInWorkspace(server: Server, { uri, workspace }: Target): Promise<Description> {
  const about = await server.request("describe", { uri, workspace });
  if (!about.rootUri) {
    throw new UserError("This code is in no gcontext workspace. Run “gcontext: Start a Workspace” first.");
  }
  return about;
}

export async function saveAsScript(server: Server, code: Target, overview: Overview, memory: vscode.Memento) {
  // A lens names only its file.
  const isActive = vscode.window.activeTextEditor?.document.uri.toString() === code.uri;
  const range = code.range ?? (isActive ? (await selectionTarget()).range : undefined);
  const target = { ...code, range, workspace: (await workspaceTarget(overview)).uri };
  const about = await describeInWorkspace(server, target);
  const title = "Save as script";
  const modules = await pickModules(title, about.modules, memory);
  const folder = `${modules[0] ?? "scripts"}/`;
  const path = await ask({
    title,
    prompt: "The script's path in the workspace.",
    value: `${folder}new_script.py`,
    valueSelection: [folder.length, `${folder}new_script`.length],
    validateInput: required("a path"),
  });
  const { uri } = await server.execute("saveAsScript", { ...target, path, modules });
  await openFile(uri);
}

export async function promote(server: Server, request: PromoteRequest): Promise<void> {
  if (isUntitled(request)) {
    throw new UserError("Only a stored script can become a command. Use “gcontext: Save as Script” first.");
  }
  const about = await describeInWorkspace(server, request);
  const name = await ask({
    title: "Promote to command (1/2)",
    prompt: "The name that people type after the slash.",
    value: request.name ?? about.name,
    validateInput: (name) => checkName(server, { ...request, name }),
  });
  const description = await ask({
    title: "Promote to command (2/2)",
    prompt: `What /${name} does, in one line.`,
    value: request.description ?? about.description,
    validateInput: required("a description"),
  });
  await writeCommand(server, "promote", { ...request, name, description });
}

async function checkName(server: Server, request: PromoteRequest) {
  const { error, warning, note } = await server.request("checkCommandName", request);
  const { Warning, Info } = vscode.InputBoxValidationSeverity;
  const message = warning ?? note;
  return error ?? (message ? { message, severity: warning ? Warning : Info } : undefined);
}

export async function writeCommand(
  server: Server,
  command: "promote" | "updateCommand" | "keepRepair",
  request: PromoteRequest,
): Promise<void> {
  const result = await server.execute(command, request);
  if ("exists" in result) {
    await answered(warn(`Update /${request.name}?\n${result.exists}`, "Update"));
    return writeCommand(server, command, { ...request, update: true });
  }
  if ("wouldDiscard" in result) {
    const choice = await answered(
      warn(`Discard changes to /${request.name}?\n${result.wouldDiscard}`, "Compare", "Discard"),
    );
    return choice === "Compare"
      ? compareCopy(server, request)
      : writeCommand(server, command, { ...request, force: true });
  }
  if (command === "promote") {
    await openFile(result.commandUri);
  }
  void inform(result.message.replaceAll("\n", " "));
}

export async function compareCopy(server: Server, request: PromoteRequest): Promise<void> {
  const { originalUri, copyUri } = await server.execute("compareCopy", request);
  const [copy, original] = [vscode.Uri.parse(copyUri), vscode.Uri.parse(originalUri)];
  // The original goes on the right, which is the side that people edit.
  await vscode.commands.executeCommand("vscode.diff", copy, original, `/${request.name} (copy ↔ original)`);
}
