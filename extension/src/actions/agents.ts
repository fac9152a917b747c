/** Connecting an agent. The server shows its plan, and asks before it writes. */

import * as vscode from "vscode";
import { inform } from "../messages";
import type { ConnectRequest } from "../server/protocol";
import type { Server } from "../server/server";
import { answered } from "./prompts";

export async function connectAgent(server: Server, request: ConnectRequest): Promise<void> {
  const result = await server.execute("connect", request);
  if ("message" in result) {
    void inform(result.message);
    return;
  }
  const items = result.clients.map(({ name, title, connected }) => ({
    name,
    label: title,
    description: connected ? "connected" : "",
  }));
  const title = request.remove ? "Disconnect an agent" : "Connect an agent";
  const { name } = await answered(vscode.window.showQuickPick(items, { title }));
  await connectAgent(server, { ...request, client: name });
}
