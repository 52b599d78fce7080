// Which command runs wflint.

import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

/** The part of the API of Microsoft's Python extension that is used here. */
export interface Environments {
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(path: { path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
}

export interface Command {
  command: string;
  args: string[];
}

export async function pythonEnvironments(): Promise<Environments | undefined> {
  const extension = vscode.extensions.getExtension<{ environments: Environments }>("ms-python.python");
  return (await extension?.activate())?.environments;
}

export async function selectedPython(environments?: Environments): Promise<string | undefined> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const configured = vscode.workspace.getConfiguration("wflint").get<string>("interpreter");
  if (configured) {
    return resolve(folder?.fsPath ?? "", configured.replace("${workspaceFolder}", "."));
  }
  const active = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
  return active?.executable.uri?.fsPath;
}

/** That of the interpreter, or else the one on PATH. */
export async function findWflint(python?: string): Promise<Command | undefined> {
  // Without -P, a file of the project could stand in for a module of wflint's, and be run.
  const inPython = python ? [{ command: python, args: ["-P", "-m", "wflint"] }] : [];
  for (const { command, args } of [...inPython, { command: "wflint", args: [] }]) {
    try {
      await promisify(execFile)(command, [...args, "--version"]);
      return { command, args };
    } catch {
      continue;
    }
  }
  return undefined;
}
