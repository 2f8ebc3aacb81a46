// Runs the steps of this repository's action as a GitHub runner would. GitHub's own services are kept in memory.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

import { parse } from "yaml";

import { scratch } from "./kit.js";

/** @typedef {{id: number, body: string, user: {type: string}}} Comment */
/** @typedef {{cache: Map<string, string>, comments: Comment[], mayComment: boolean}} Host */
/** @typedef {{workspace: string, inputs: object, event: object, variables: Record<string, string>, host: Host}} Run */
/** @typedef {{code: number, log: string, summary: string, artifacts: Map<string, string>}} Job */

export const project = fileURLToPath(new URL("../..", import.meta.url));
export const action = parse(readFileSync(join(project, "action.yml"), "utf8"));
export const REPOSITORY = "maps/tiles";

/** @returns {Host} What outlives a job. */
export const newHost = () => ({ cache: new Map(), comments: [], mayComment: true });

/**
 * @param {string} expression In GitHub's syntax, of which the action uses only paths, comparisons and `cancelled()`.
 * @param {object} contexts
 * @returns {string | boolean}
 */
function evaluate(expression, contexts) {
  const lookUp = (path) => path.split(".").reduce((value, name) => value?.[name], contexts) ?? "";
  const script = expression.replace(/\b[a-z]+(\.[\w-]+)+/g, (path) => JSON.stringify(lookUp(path)));
  return new Function("cancelled", `return ${script}`)(() => false);
}

/**
 * @param {Record<string, string> | undefined} table
 * @param {object} contexts
 * @returns {Record<string, string>} The table with every `${{ }}` filled in.
 */
function expand(table, contexts) {
  const fill = (text) => text.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression, contexts));
  return Object.fromEntries(Object.entries(table ?? {}).map(([name, text]) => [name, fill(text)]));
}

/**
 * @param {Host} host
 * @returns {object} The part of GitHub's client that the action uses.
 */
function client(host) {
  const requirePermission = () => {
    if (!host.mayComment) throw new Error("Resource not accessible by integration");
  };
  const issues = {
    listComments: () => host.comments,
    createComment: async ({ body }) => {
      requirePermission();
      host.comments.push({ id: host.comments.length, body, user: { type: "Bot" } });
    },
    updateComment: async ({ comment_id: id, body }) => {
      requirePermission();
      host.comments.find((comment) => comment.id === id).body = body;
    },
  };
  return { rest: { issues }, paginate: async (list) => list() };
}

/**
 * Stands in for one of GitHub's own actions.
 * @param {{name: string, inputs: Record<string, string>, env: Record<string, string>}} step
 * @param {Run} run
 * @param {Job} job
 * @returns {Promise<Record<string, string>>} Its outputs.
 */
async function use({ name, inputs, env }, { host, event }, job) {
  const keep = () => {
    const copy = join(mkdtempSync(join(scratch, "kept-")), basename(inputs.path));
    cpSync(inputs.path, copy, { recursive: true, verbatimSymlinks: true });
    return copy;
  };
  switch (name) {
    case "actions/cache/restore":
      if (!host.cache.has(inputs.key)) return {};
      cpSync(host.cache.get(inputs.key), inputs.path, { recursive: true, verbatimSymlinks: true });
      return { "cache-hit": "true" };
    case "actions/cache/save":
      host.cache.set(inputs.key, keep());
      return {};
    case "actions/upload-artifact":
      if (existsSync(inputs.path)) job.artifacts.set(inputs.name, keep());
      return {};
    case "actions/github-script": {
      const core = { warning: (text) => (job.log += `::warning::${text}\n`) };
      const toolkit = { github: client(host), context: { repo: {}, payload: event }, core };
      const scope = { ...toolkit, require: createRequire(import.meta.url), process: { env } };
      await new Function(...Object.keys(scope), `return (async () => {${inputs.script}})()`)(...Object.values(scope));
      return {};
    }
    default:
      throw new Error(`nothing stands in for ${name}`);
  }
}

/**
 * @param {Run} run
 * @returns {Promise<Job>}
 */
export async function runAction(run) {
  const temp = mkdtempSync(join(scratch, "runner-"));
  const variables = { GITHUB_ACTION_PATH: project, GITHUB_REPOSITORY: REPOSITORY, GITHUB_RUN_ID: "7" };
  variables.RUNNER_TEMP = temp;
  for (const variable of ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH"]) {
    variables[variable] = join(temp, variable);
    writeFileSync(variables[variable], "");
  }
  writeFileSync(variables.GITHUB_EVENT_PATH, JSON.stringify(run.event));
  const lines = (variable) => readFileSync(variables[variable], "utf8").split("\n").filter(Boolean);
  const defaults = Object.fromEntries(Object.entries(action.inputs).map(([name, input]) => [name, input.default]));
  const github = { action_path: project, event: run.event, job: "gate", repository: REPOSITORY };
  const contexts = { inputs: { ...defaults, ...run.inputs }, github, runner: { temp }, steps: {} };
  const job = { code: 0, log: "", summary: "", artifacts: new Map() };
  for (const step of action.runs.steps) {
    // After a failure, a step runs only if its condition asks for the job's status.
    if (job.code !== 0 && !step.if?.includes("cancelled()")) continue;
    if (step.if && expand({ condition: step.if }, contexts).condition !== "true") continue;
    const env = expand(step.env, contexts);
    let outputs;
    if (step.uses) {
      outputs = await use({ name: step.uses.split("@")[0], inputs: expand(step.with, contexts), env }, run, job);
    } else {
      writeFileSync(variables.GITHUB_OUTPUT, "");
      const PATH = [...lines("GITHUB_PATH"), run.variables.PATH].join(delimiter);
      const options = { cwd: run.workspace, env: { ...run.variables, ...variables, ...env, PATH }, encoding: "utf8" };
      const result = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], options);
      job.log += result.stdout + result.stderr;
      job.code ||= result.status;
      outputs = Object.fromEntries(lines("GITHUB_OUTPUT").map((line) => line.split("=")));
    }
    contexts.steps[step.id] = { outputs, outcome: "success" };
  }
  job.summary = readFileSync(variables.GITHUB_STEP_SUMMARY, "utf8");
  rmSync(temp, { recursive: true });
  return job;
}
