/** Where to look for uv and Python. Nothing in an open folder has a say, as that folder may be untrusted. */

import { lstatSync } from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { isInside } from "../paths";

const WINDOWS = process.platform === "win32";
const PROJECT_VARIABLES =
  /^(PATH|PYTHON.*|VIRTUAL_ENV|CONDA_PREFIX|(UV|PIP)_(PYTHON|PROJECT.*|WORKING_DIR.*|TARGET|PREFIX|CONSTRAINT|OVERRIDE))$/i;

/** An editor that was started from a dock or a menu often lacks these on its PATH. */
function usualFolders(): string[] {
  const personal = [".local", ".cargo"].map((name) => path.join(os.homedir(), name, "bin"));
  return process.platform === "darwin" ? [...personal, "/opt/homebrew/bin", "/usr/local/bin"] : personal;
}

export function searchFolders(): string[] {
  const projects = (vscode.workspace.workspaceFolders ?? [])
    .map((folder) => folder.uri.fsPath)
    // Someone who opens their home folder still means to use the programs under it.
    .filter((folder) => !isInside(os.homedir(), folder));
  const folders = new Set([...(process.env.PATH ?? "").split(path.delimiter), ...usualFolders()]);
  return [...folders].filter(
    (folder) => path.isAbsolute(folder) && !projects.some((project) => isInside(folder, project)),
  );
}

/** Keeps the user's proxy, certificates and package index, and drops what a project's shell has set. */
export function setupVariables(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !PROJECT_VARIABLES.test(name));
  return { ...Object.fromEntries(kept), PATH: searchFolders().join(path.delimiter) };
}

export function findPrograms(names: string[]): string[] {
  const folders = searchFolders();
  return names
    .flatMap((name) => folders.map((folder) => path.join(folder, WINDOWS ? `${name}.exe` : name)))
    .filter(isListed);
}

/** Not `existsSync`, which cannot follow the execution aliases of Pythons from the Store or the install manager. */
function isListed(file: string): boolean {
  try {
    return !lstatSync(file).isDirectory();
  } catch {
    return false;
  }
}

export function interpreterOf(venv: string): string {
  return WINDOWS ? path.join(venv, "Scripts", "python.exe") : path.join(venv, "bin", "python");
}
