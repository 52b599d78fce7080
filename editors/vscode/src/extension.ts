// Starts `wflint server`, and starts it again when the interpreter changes.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { Environments, findWflint, pythonEnvironments, selectedPython } from "./interpreter";

const SELECT = "Select Interpreter";
const RETRY = "Try Again";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("wflint", { log: true });
  const environments = await pythonEnvironments();
  // One at a time, or two quick changes would leave two servers running.
  let restarts = Promise.resolve();
  const restart = () =>
    (restarts = restarts.then(() => start(environments, log)).catch((error) => log.error(error)));

  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("wflint.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("wflint")) restart();
    }),
    ...(environments ? [environments.onDidChangeActiveEnvironmentPath(restart)] : []),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  await running?.dispose();
}

async function start(environments: Environments | undefined, log: vscode.LogOutputChannel) {
  await deactivate();
  const python = await selectedPython(environments);
  const wflint = await findWflint(python);
  if (!wflint) {
    void explain(python, environments !== undefined);
    return;
  }
  const server = { command: wflint.command, args: [...wflint.args, "server"] };
  log.info("Starting", server.command, ...server.args);
  client = new LanguageClient("wflint", "wflint", server, {
    documentSelector: [
      { language: "python", scheme: "file" },
      { language: "python", scheme: "untitled" },
      { language: "python", notebook: "*" },
    ],
    outputChannel: log,
  });
  await client.start();
}

async function explain(python: string | undefined, canSelect: boolean): Promise<void> {
  const message = python
    ? `wflint is not installed in ${python}. Install it there (it needs Python 3.11 or later), ` +
      "or choose an interpreter that has it."
    : "wflint was not found. Install it, and put it on PATH or set wflint.interpreter to its Python.";
  const choice = await vscode.window.showWarningMessage(message, RETRY, ...(canSelect ? [SELECT] : []));
  if (choice) {
    await vscode.commands.executeCommand(choice === RETRY ? "wflint.restart" : "python.setInterpreter");
  }
}
