/** Every command: those of the palette and the menus, and the prompts around those that the server offers. */

import * as vscode from "vscode";
import { connectAgent } from "./actions/agents";
import type { Cloud } from "./actions/cloud";
import { offerInterpreter } from "./actions/interpreter";
import { newModule, newScript } from "./actions/newFiles";
import { envFileTarget, importEnv, useProfile } from "./actions/profiles";
import type { Runner } from "./actions/runner";
import { compareCopy, promote, saveAsScript, writeCommand } from "./actions/scripts";
import { offerStoreFixes } from "./actions/storeFixes";
import { fileTarget, folderTarget, selectionTarget, workspaceTarget } from "./actions/targets";
import { startWorkspace } from "./actions/workspace";
import { startDebugging } from "./debugging";
import { inform, offerRemedies, report } from "./messages";
import type { Overview } from "./server/overview";
import type { SecretsRequest, Target } from "./server/protocol";
import type { Server } from "./server/server";
import type { Runs } from "./views/runs";
import type { SecretsForm } from "./views/secretsForm";

export interface Parts {
  server: Server;
  overview: Overview;
  runner: Runner;
  runs: Runs;
  form: SecretsForm;
  cloud: Cloud;
}

interface Command {
  act: (target: Target) => unknown;
  /** Finds the target, when the command comes from the palette or a menu. */
  target?: (...clicked: never[]) => Promise<Target>;
  /** It runs the workspace's code, or reaches the cloud. */
  needsTrust?: boolean;
}

/** `gcontext.NAME` for each entry. A lens or code action for `gcontext.server.NAME` gets the same prompts. */
function commandTable({ server, overview, runner, runs, form, cloud }: Parts): Record<string, Command> {
  const workspace = () => workspaceTarget(overview);
  const workspaceOrFolder = () => (overview.workspaces.length > 0 ? workspace() : folderTarget());
  const itemOrWorkspace = async (item?: SecretsRequest) =>
    item?.uri ? { uri: item.uri, name: item.name } : workspace();
  const trusted = (act: Command["act"], target?: Command["target"]) => ({ act, target, needsTrust: true });
  return {
    run: trusted((target) => runner.run(target), fileTarget),
    runWithArguments: trusted((target) => runner.run(target, { withArguments: true }), fileTarget),
    runSelection: trusted((target) => runner.run(target), selectionTarget),
    runRefreshed: trusted((target) => runner.run({ ...target, refresh: true }), fileTarget),
    debug: trusted(startDebugging, fileTarget),
    debugWithArguments: trusted(async (target) => {
      const args = await runner.askArguments(target, await server.request("describe", target), "Debug");
      await startDebugging({ ...target, args });
    }, fileTarget),
    lock: trusted((target) => server.execute("lock", target), fileTarget),
    lockUpgraded: trusted((target) => server.execute("lock", { ...target, refresh: true }), fileTarget),
    runAnyway: { act: (target) => runner.waive(target), target: async (link?: Target) => link ?? {} },
    stop: { act: (target) => server.execute("stop", target), target: () => runs.pick() },
    stopFile: { act: (target) => server.execute("stop", target), target: fileTarget },
    stopTerminal: {
      act: (target) => server.execute("stop", target),
      target: () => runs.pick(vscode.window.activeTerminal),
    },
    prepareInterpreter: trusted((target) => offerInterpreter(server, target), fileTarget),
    saveAsScript: { act: (target) => saveAsScript(server, target, overview, runner.memory), target: selectionTarget },
    promote: { act: (target) => promote(server, target), target: fileTarget },
    promoteInPlace: { act: (target) => promote(server, { ...target, inPlace: true }), target: fileTarget },
    updateCommand: { act: (target) => writeCommand(server, "updateCommand", target) },
    keepRepair: { act: (target) => writeCommand(server, "keepRepair", target) },
    compareCopy: { act: (target) => compareCopy(server, target) },
    init: { act: (target) => startWorkspace(server, target), target: folderTarget },
    newModule: { act: (target) => newModule(server, target), target: workspace },
    newScript: { act: (target) => newScript(server, target, overview), target: itemOrWorkspace },
    unregister: {
      act: async (target) => void inform((await server.execute("unregister", target)).message),
      target: async (item?: SecretsRequest) => ({ ...(await fileTarget(item)), name: item?.name }),
    },
    setSecrets: { act: (target) => form.show(target), target: itemOrWorkspace },
    connect: trusted((target) => connectAgent(server, target), workspace),
    disconnect: trusted((target) => connectAgent(server, { ...target, remove: true }), workspace),
    useProfile: trusted((target) => useProfile(server, target, form), workspace),
    importEnv: trusted(
      (target) => importEnv(server, target),
      (clicked?: vscode.Uri) => envFileTarget(workspaceOrFolder, clicked),
    ),
    login: trusted(() => cloud.login()),
    logout: trusted(() => cloud.logout()),
    status: trusted((target) => cloud.status(target), workspace),
    pull: trusted((target) => cloud.sync("pull", target), workspaceOrFolder),
    push: trusted((target) => cloud.sync("push", target), workspaceOrFolder),
    pullWithDeletions: trusted((target) => cloud.sync("pull", { ...target, delete: true }), workspaceOrFolder),
    pullRestoring: trusted((target) => cloud.sync("pull", { ...target, restore: true }), workspaceOrFolder),
    pushWithDeletions: trusted((target) => cloud.sync("push", { ...target, delete: true }), workspaceOrFolder),
    mergeConflict: { act: (target) => cloud.merge(target) },
    markResolved: { act: (target) => cloud.markResolved(target), target: fileTarget },
    restart: { act: () => server.restart() },
    reinstall: { act: () => server.restart({ reinstall: true }) },
    showLogs: { act: () => server.log.show() },
  };
}

export function registerCommands(parts: Parts): vscode.Disposable {
  const table = commandTable(parts);
  parts.server.intercept = (name, target, send) =>
    isSecondClick(name, target) || perform(table[name] ?? { act: send }, async () => target);
  return vscode.Disposable.from(
    offerStoreFixes(parts.server),
    ...Object.entries(table).map(([name, command]) =>
      vscode.commands.registerCommand(
        `gcontext.${name}`,
        (...clicked: never[]) =>
          isSecondClick(name, clicked[0]) || perform(command, async () => command.target?.(...clicked) ?? {}),
      ),
    ),
  );
}

const DOUBLE_CLICK_MILLISECONDS = 500;
let lastClick = { what: "", time: 0 };

/** A double click on a lens or a button must not start a script twice. The palette clicks on nothing. */
function isSecondClick(name: string, clicked: unknown): boolean {
  const previous = lastClick;
  lastClick = { what: JSON.stringify([name, clicked]), time: performance.now() };
  const isRepeat = lastClick.what === previous.what && lastClick.time - previous.time < DOUBLE_CLICK_MILLISECONDS;
  return clicked !== undefined && isRepeat;
}

async function perform(command: Command, findTarget: () => Promise<Target>): Promise<void> {
  if (command.needsTrust && !vscode.workspace.isTrusted) {
    const message = "gcontext runs and syncs nothing in Restricted Mode. Trust this folder first.";
    return offerRemedies(message, { "Manage Trust": "workbench.trust.manage" });
  }
  try {
    await command.act(await findTarget());
  } catch (error) {
    report(error);
  }
}
