/** Builds the server's private environment from the wheel and the pins that the extension carries. */

import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { UserError } from "../messages";
import { type ProcessOptions, runProcess } from "../process";
import { type Environments, markReady, remove } from "./environments";
import { findInstallers, type Installer, OLDEST_PYTHON, PINS } from "./installers";
import { setupVariables } from "./search";

export interface Recipe {
  bundle: string;
  wheel: string;
  chosenPython: string;
}

type Report = (message: string) => void;

export function buildEnvironment(recipe: Recipe, environments: Environments, log: vscode.LogOutputChannel) {
  const appearance = {
    location: vscode.ProgressLocation.Notification,
    title: "Setting up gcontext",
    cancellable: true,
  };
  return vscode.window.withProgress(appearance, (progress, cancellation) => {
    const abort = new AbortController();
    cancellation.onCancellationRequested(() => abort.abort());
    const options = { cwd: environments.parent, env: setupVariables(), signal: abort.signal };
    return tryInstallers(recipe, environments, options, log, (message) => progress.report({ message }));
  });
}

async function tryInstallers(
  recipe: Recipe,
  environments: Environments,
  options: ProcessOptions,
  log: vscode.LogOutputChannel,
  report: Report,
): Promise<string> {
  const failed: string[] = [];
  let output = "";
  report("looking for uv or Python…");
  for await (const installer of findInstallers(`.${path.sep}${recipe.wheel}`, recipe.chosenPython, options, log)) {
    const folder = await environments.claimNew();
    for (const name of [recipe.wheel, PINS]) {
      await fs.writeFile(path.join(folder, name), await fs.readFile(path.join(recipe.bundle, name)));
    }
    const failure = await install(installer, { ...options, cwd: folder }, log, report);
    if (failure === undefined) {
      await markReady(folder);
      return folder;
    }
    await remove(folder);
    failed.push(installer.name);
    output += failure;
  }
  throw new UserError(
    options.signal?.aborted
      ? "Set-up was cancelled, so gcontext is off."
      : explainFailure(failed, output, recipe.chosenPython),
  );
}

/** Gives the output of the step that failed, if one did. */
async function install(installer: Installer, options: ProcessOptions, log: vscode.LogOutputChannel, report: Report) {
  const steps: [string, string[]][] = [
    ["creating a private environment…", installer.create],
    ["installing the language server…", installer.install],
  ];
  for (const [activity, [command = "", ...args]] of steps) {
    report(activity);
    log.info(`Running ${command} ${args.join(" ")}`);
    const { ok, stdout, stderr } = await runProcess({ command: path.resolve(options.cwd, command), args }, [], options);
    log[ok ? "debug" : "error"](`${stdout}${stderr}`);
    if (!ok) {
      return `${stdout}${stderr}`;
    }
  }
  return undefined;
}

// As uv and pip word it.
const LACKS_A_WHEEL = /no usable wheels|no wheels with a matching|Failed to build|Failed building wheel/;

function explainFailure(failed: string[], output: string, chosenPython: string): string {
  const setting =
    chosenPython &&
    `The setting gcontext.python names ${chosenPython}. It must be Python ${OLDEST_PYTHON} or later, with pip or uv.`;
  if (failed.length > 0) {
    const cause = LACKS_A_WHEEL.test(output)
      ? "One of its packages has no build for this Python on this system: name another Python in gcontext.python"
      : "The first start downloads Python packages: check the network and the logs";
    return `gcontext could not install its language server with ${failed.join(" or ")}. ${cause}, then restart. ${setting}`;
  }
  return (
    setting ||
    `gcontext needs uv, or Python ${OLDEST_PYTHON} or later with pip, and found neither. Install one of them, then restart.`
  );
}
