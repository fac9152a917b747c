/** A terminal for a run's output and input. It brings colours, progress bars, search and links in tracebacks. */

import * as net from "node:net";
import * as vscode from "vscode";

const CTRL_C = "\x03";
const CLEAR = "\x1bc";
const FLUSH_INTERVAL = 40;
// A terminal has no back-pressure, and its scrollback would lose more than this anyway.
const MOST_PENDING = 500_000;

export const dim = (text: string) => `\x1b[0;2m${text}\x1b[0m`;

export class RunTerminal {
  title = "";
  /** The file whose run shows here. */
  uri = "";
  isClosed = false;
  /** Set while a run shows here. */
  stop?: () => void;

  readonly terminal: vscode.Terminal;
  private readonly renamed = new vscode.EventEmitter<string>();
  private readonly written = new vscode.EventEmitter<string>();
  private pending = "";
  private atLineStart = true;
  private isOpen = false;
  private timer?: NodeJS.Timeout;
  /** Keys may be a password, so they go to this socket and not over LSP. It sends their echo back. */
  private keyboard?: { address: string; socket?: net.Socket };

  constructor(name: string) {
    const pty: vscode.Pseudoterminal = {
      onDidWrite: this.written.event,
      onDidChangeName: this.renamed.event,
      open: () => {
        this.isOpen = true;
        this.flush();
      },
      close: () => {
        this.isClosed = true;
        this.stop?.();
      },
      handleInput: (input) => (input.includes(CTRL_C) ? this.stop?.() : this.type(input)),
    };
    const iconPath = new vscode.ThemeIcon("play");
    this.terminal = vscode.window.createTerminal({ name, pty, iconPath, isTransient: true });
  }

  begin(title: string, keyboard: string | null, stop: () => void): void {
    this.keyboard = keyboard ? { address: keyboard } : undefined;
    this.title = title;
    this.renamed.fire(title);
    this.stop = stop;
    this.pending = CLEAR;
    this.atLineStart = true;
    this.terminal.show(true);
  }

  end(): void {
    this.stop = undefined;
    this.keyboard?.socket?.destroy();
    this.keyboard = undefined;
  }

  write(text: string): void {
    this.pending += text;
    this.atLineStart = text ? text.endsWith("\n") : this.atLineStart;
    if (this.pending.length > MOST_PENDING) {
      this.pending = `\n${dim("… output came too fast to show …")}\n${this.pending.slice(-MOST_PENDING / 2)}`;
    }
    this.timer ??= setTimeout(() => this.flush(), FLUSH_INTERVAL);
  }

  writeLine(text: string): void {
    this.write(`${this.atLineStart ? "" : "\n"}${text}\n`);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.terminal.dispose();
  }

  private type(keys: string): void {
    if (this.keyboard) {
      this.keyboard.socket ??= net
        .connect(this.keyboard.address)
        .setEncoding("utf8")
        .on("data", (echo: string) => this.write(echo))
        .on("error", () => {}); // The run has just ended.
      this.keyboard.socket.write(keys);
    }
  }

  private flush(): void {
    this.timer = undefined;
    if (this.isOpen) {
      this.written.fire(this.pending.replaceAll("\n", "\r\n"));
      this.pending = "";
    }
  }
}
