/** What the server adds to standard LSP. */

import type { Command, Range } from "vscode-languageclient/node";

/** A file or folder, or a selection in a file. Without a `uri`, the server uses the first workspace folder. */
export interface Target {
  uri?: string;
  range?: Range;
  /** The workspace that is meant, where the file is in none. */
  workspace?: string;
}

export interface RunRequest extends Target {
  args?: string[] | string;
  modules?: string[];
  refresh?: boolean;
  allowMissing?: boolean;
}

export interface PromoteRequest extends Target {
  name?: string;
  description?: string;
  inPlace?: boolean;
  update?: boolean;
  force?: boolean;
}

export interface SecretsRequest extends Target {
  name?: string;
  names?: string[];
}

export interface ImportEntry {
  name: string;
  isSetting: boolean;
  state: "new" | "same" | "different";
}

export interface SyncRequest extends Target {
  delete?: boolean;
  restore?: boolean;
}

export interface ConnectRequest extends Target {
  client?: string;
  remove?: boolean;
}

export interface AgentClient {
  name: string;
  title: string;
  connected: boolean;
}

export interface Conflict {
  localUri: string;
  cloudUri: string;
}

export interface Started {
  missingSecrets?: string[];
  debugId?: number;
}

/** One message of the Debug Adapter Protocol. */
interface DebugMessage {
  debugId: number;
  message: object;
}

interface Said {
  message: string;
}

/** Each `gcontext.server.NAME` command: its one argument, and its result. */
export interface Commands {
  run: [RunRequest, Started];
  runWithArguments: Commands["run"];
  debug: [RunRequest, Started];
  lock: [RunRequest, Said];
  stop: [Target & { runId?: RunId }, unknown];
  promote: [PromoteRequest, (Said & { commandUri: string }) | { exists: string } | { wouldDiscard: string }];
  updateCommand: Commands["promote"];
  keepRepair: Commands["promote"];
  compareCopy: [PromoteRequest, { originalUri: string; copyUri: string }];
  saveAsScript: [Target & { path: string; modules: string[] }, { uri: string }];
  prepareInterpreter: [Target, { path: string }];
  connect: [ConnectRequest, Said | { clients: AgentClient[] }];
  useProfile: [Target & { name: string; new: boolean }, Said];
  importEnv: [Target & { settings: string[] }, Said];
  init: [Target, { uris: string[]; message?: string }];
  login: [object, Said];
  logout: [object, Said];
  status: [Target, Said];
  pull: [SyncRequest, Said & { conflicts: Conflict[] }];
  push: Commands["pull"];
  mergeConflict: [Target, Conflict];
  markResolved: [Target, Said & { cloudUri: string }];
  unregister: [SecretsRequest, Said];
}

export interface NamedFile {
  name: string;
  uri: string;
  description?: string | null;
}

export interface Module extends NamedFile {
  scripts: NamedFile[];
}

export interface Secret {
  name: string;
  description: string | null;
  modules: string[];
  present: boolean;
}

export interface Workspace extends NamedFile {
  manifest: NamedFile | null;
  modules: Module[];
  scripts: NamedFile[];
  commands: NamedFile[];
  profile: string;
  secrets: Secret[];
  /** The hosts of each sealed name. */
  seals: Record<string, string[] | undefined>;
}

export interface PastRun {
  label: string;
  uri: string | null;
  started: number;
  origin: string;
  profile: string;
  exitCode: number | null;
  duration: number | null;
  keyDestinations: string[];
}

/** Defaults for the prompts about one file. */
export interface Description {
  rootUri: string | null;
  modules: string[];
  lastArguments: string;
  takesInput: boolean;
  quotesInput: boolean;
  usage: string;
  name: string;
  description: string;
}

/** Each `gcontext/NAME` request: its parameters, and its result. */
export interface Requests {
  overview: [object, { workspaces: Workspace[] }];
  runs: [{ uris: string[] }, { runs: PastRun[] }];
  toDebugger: [DebugMessage, null];
  invitesAdoption: [Target, { invites: boolean }];
  describe: [Target, Description];
  reword: [Said, string];
  checkScriptPath: [Target, { error?: string }];
  checkCommandName: [PromoteRequest, { error?: string; warning?: string; note?: string }];
  secretsForm: [SecretsRequest, { html: string; cwd: string; state: { secrets: Secret[]; registered: string[] } }];
  profiles: [Target, { profiles: string[]; proposed: string }];
  importPlan: [Target, { profile: string; entries: ImportEntry[] }];
  storeFixes: [Target & { line: number }, { title: string; command: Command }[]];
}

export type RunId = number | string;

/** Each `gcontext/NAME` notification. */
export interface Notifications {
  runStarted: { runId: RunId; uri: string; title: string; keyboard: string | null };
  fromDebugger: DebugMessage;
  runOutput: { runId: RunId; text: string };
  runEnded: { runId: RunId; exitCode: number | null; summary: string };
  changed: unknown;
}
