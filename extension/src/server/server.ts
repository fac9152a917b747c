/** The server's life, and the typed calls that the rest of the extension makes to it. */

import * as os from "node:os";
import * as vscode from "vscode";
import {
  type CompletionItem,
  CompletionRequest,
  ExecuteCommandRequest,
  WillRenameFilesRequest,
} from "vscode-languageclient/node";
import { messageOf, offerRemedies, SERVER_REMEDIES, UserError } from "../messages";
import { type Program, runProcess } from "../process";
import { locateServer } from "../setup/locate";
import { addToTerminalPath } from "../setup/terminalPath";
import { Client, type Hooks, SERVER_PREFIX, settingVariables } from "./client";
import { followMoves } from "./otherFiles";
import type { Commands, Notifications, Requests } from "./protocol";

export type State = "starting" | "running" | "off";

const START_SETTINGS = ["python", "serverPath", "apiUrl", "checkClosedFiles"];
const CRASH_REMEDIES = { ...SERVER_REMEDIES, Reinstall: "gcontext.reinstall" };

export class Server {
  state: State = "starting";
  /** Both are set while the server runs. */
  connection?: { client: Client; program: Program };
  intercept: Hooks["intercept"] = (_name, _argument, send) => send();

  private readonly stateChanged = new vscode.EventEmitter<State>();
  readonly onDidChangeState = this.stateChanged.event;
  private readonly executed = new vscode.EventEmitter<void>();
  readonly onDidExecute = this.executed.event;
  private readonly listeners = new Map<string, (params: never) => void>();
  private started = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    readonly log: vscode.LogOutputChannel,
  ) {
    context.subscriptions.push(
      followMoves((move) => this.editsForMove(move)),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (START_SETTINGS.some((name) => change.affectsConfiguration(`gcontext.${name}`))) {
          void this.restart();
        }
      }),
    );
  }

  /** Restarts take turns, so that there is never a second server. */
  restart({ reinstall = false } = {}): Promise<void> {
    this.started = this.started.then(async () => {
      this.setState("starting");
      await this.stop();
      await this.start(reinstall);
    });
    return this.started;
  }

  async stop(): Promise<void> {
    const client = this.connection?.client;
    this.connection = undefined;
    // The client kills a server that does not stop in time.
    await client?.dispose().catch((error) => this.log.warn(messageOf(error)));
  }

  listen<Name extends keyof Notifications>(name: Name, listener: (params: Notifications[Name]) => void): void {
    this.listeners.set(`gcontext/${name}`, listener);
  }

  async request<Name extends keyof Requests>(name: Name, params: Requests[Name][0]): Promise<Requests[Name][1]> {
    const { client } = await this.connected();
    return client.sendRequest(`gcontext/${name}`, params);
  }

  async execute<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name][0],
    token?: vscode.CancellationToken,
  ): Promise<Commands[Name][1]> {
    const { client } = await this.connected();
    const params = { command: SERVER_PREFIX + name, arguments: [argument] };
    try {
      return await client.sendRequest(ExecuteCommandRequest.type, params, token);
    } catch (error) {
      // A restart or a crash ends all commands, and is reported by itself.
      const isCutShort = token?.isCancellationRequested || this.connection?.client !== client;
      throw isCutShort ? new vscode.CancellationError() : error;
    } finally {
      this.executed.fire();
    }
  }

  async completions(document: vscode.TextDocument, position: vscode.Position): Promise<CompletionItem[]> {
    const { client } = await this.connected();
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
    const result = await client.sendRequest(CompletionRequest.type, place);
    return Array.isArray(result) ? result : (result?.items ?? []);
  }

  /** Hands text to a short-lived `gcontext-ls`. Secrets go this way, as LSP messages may be traced to a file. */
  async pipe(input: string, args: string[], cwd = os.homedir()): Promise<string> {
    const { program } = await this.connected();
    const env = { ...process.env, ...settingVariables() };
    const { ok, stdout, stderr } = await runProcess(program, args, { cwd, env, input });
    if (!ok) {
      throw new UserError(await this.request("reword", { message: stderr.replace(/^gcontext-ls: /, "").trim() }));
    }
    return stdout.trim();
  }

  private async editsForMove(move: vscode.FileRenameEvent): Promise<vscode.WorkspaceEdit> {
    const { client } = await this.connected();
    const params = client.code2ProtocolConverter.asDidRenameFilesParams(move);
    const edit = await client.sendRequest(WillRenameFilesRequest.type, params);
    return client.protocol2CodeConverter.asWorkspaceEdit(edit ?? {});
  }

  private async connected() {
    await this.started;
    if (!this.connection) {
      throw new Error("The gcontext language server is not running.");
    }
    return this.connection;
  }

  private async start(reinstall: boolean): Promise<void> {
    try {
      const program = await locateServer(this.context, this.log, reinstall);
      this.log.info(`Starting ${[program.command, ...program.args].join(" ")}`);
      await addToTerminalPath(this.context, program).catch((error) => this.log.warn(messageOf(error)));
      const client = new Client(program, this.log, {
        intercept: (...call) => this.intercept(...call),
        onCrash: () => {
          if (this.connection?.client === client) {
            this.fail("The gcontext language server stopped, so nothing is being checked.", CRASH_REMEDIES);
          }
        },
      });
      for (const [method, listener] of this.listeners) {
        client.onNotification(method, listener as (params: unknown) => void);
      }
      await client.start();
      this.connection = { client, program };
      this.setState("running");
      this.log.info("The language server has started.");
    } catch (error) {
      if (error instanceof UserError) {
        this.fail(error.message, SERVER_REMEDIES);
      } else {
        this.log.error(messageOf(error));
        this.fail("The gcontext language server could not start. The logs say why.", CRASH_REMEDIES);
      }
    }
  }

  private fail(message: string, remedies: Record<string, string>): void {
    this.connection = undefined;
    this.log.error(message);
    this.setState("off");
    void offerRemedies(message, remedies);
  }

  private setState(state: State): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "gcontext.state", state);
    this.stateChanged.fire(state);
  }
}
