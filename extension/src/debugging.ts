/** Registers the debugger. The server is the adapter, so this only passes messages on. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Runner } from "./actions/runner";
import { fileTarget } from "./actions/targets";
import { report } from "./messages";
import type { RunRequest } from "./server/protocol";
import type { Server } from "./server/server";

const TYPE = "gcontext";

const configurationFor = ({ uri, args }: RunRequest) => ({ type: TYPE, request: "launch", name: TYPE, uri, args });

export async function startDebugging(request: RunRequest): Promise<void> {
  await leavePythonToOthers(false);
  await vscode.debug.startDebugging(undefined, configurationFor(request));
}

export function registerDebugger(server: Server, runner: Runner): vscode.Disposable {
  const sessions = new Map<number, vscode.EventEmitter<object>>();
  server.listen("fromDebugger", ({ debugId, message }) => sessions.get(debugId)?.fire(message));
  void leavePythonToOthers(Boolean(vscode.extensions.getExtension("ms-python.debugpy")));

  async function resolve(folder: vscode.WorkspaceFolder | undefined, given: vscode.DebugConfiguration) {
    const program = given.program && vscode.Uri.file(path.resolve(folder?.uri.fsPath ?? "", given.program));
    const uri = given.uri ?? (await (program ? fileTarget(program) : fileTarget())).uri;
    if (given.noDebug) {
      runner.run({ uri, args: given.args }).catch(report);
      return undefined;
    }
    // The run's terminal, which takes input, stays in front.
    return { internalConsoleOptions: "neverOpen", ...given, uri };
  }

  async function connect({ configuration: { uri, args } }: vscode.DebugSession) {
    const debugId = (await runner.debug({ uri, args }).catch(report))?.debugId;
    if (debugId === undefined) {
      throw new vscode.CancellationError();
    }
    const received = new vscode.EventEmitter<object>();
    sessions.set(debugId, received);
    const send = (message: object) => void server.request("toDebugger", { debugId, message }).catch(() => {});
    const serverStopped = server.onDidChangeState(() => received.fire({ type: "event", event: "terminated" }));
    return new vscode.DebugAdapterInlineImplementation({
      onDidSendMessage: received.event,
      handleMessage: send,
      dispose() {
        send({ type: "request", command: "disconnect" });
        sessions.delete(debugId);
        serverStopped.dispose();
      },
    });
  }

  return vscode.Disposable.from(
    vscode.debug.registerDebugConfigurationProvider(TYPE, {
      // F5 with no launch.json gives an empty configuration.
      resolveDebugConfiguration: (_folder, given) => ({ ...configurationFor({}), ...given }),
      resolveDebugConfigurationWithSubstitutedVariables: resolve,
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, { createDebugAdapterDescriptor: connect }),
  );
}

/** Outside a workspace, F5 should not start to ask which debugger is meant. */
const leavePythonToOthers = (leave: boolean) =>
  vscode.commands.executeCommand("setContext", "gcontext.leavesDebugging", leave);
