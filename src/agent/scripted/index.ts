export { scriptedCodexConfig, startScriptedModel, type Script, type ScriptedModel } from "./model.js";
export type { ModelRequest, ToolOutput } from "./request.js";
export * from "./steps.js";
