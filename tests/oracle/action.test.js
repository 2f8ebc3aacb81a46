// Lints the GitHub Action, and runs its steps on pull requests.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { stringify } from "yaml";

import { binary, folder, scratch, square, write } from "./kit.js";
import { action, newHost, project, REPOSITORY, runAction } from "./runner.js";

// This `cargo` installs the binary under test, and this `gh` downloads from the folder that ARTIFACT names.
write("bin/cargo", `#!/bin/sh\necho "compiled in $PWD"; mkdir -p "$5/bin"; ln -sf '${binary}' "$5/bin/tilegate"\n`);
write("bin/gh", '#!/bin/sh\ntest "$(basename "$ARTIFACT" .patch)" = "$7" && cp "$ARTIFACT" .\n');
for (const name of ["cargo", "gh"]) chmodSync(join(scratch, "bin", name), 0o755);

const variables = {
  PATH: `${join(scratch, "bin")}:/usr/bin:/bin`,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
  T: binary,
};

function shell(name, script, more = {}) {
  const options = { cwd: join(scratch, name), env: { ...variables, ...more }, encoding: "utf8" };
  const run = spawnSync("bash", ["--norc", "-ec", script], options);
  assert.equal(run.status, 0, run.stdout + run.stderr);
}

/** Builds 30 fields of each kind. */
function build(name, kinds) {
  const field = (kind, row) => (_, column) => ({ rings: [square(100 * column, 100 * row, 50)], attributes: { kind } });
  const land = kinds.flatMap((kind, row) => Array.from({ length: 30 }, field(kind, row)));
  folder(`${name}/tiles`, { "3/4/2": { land } });
}

/** A repository with a blessed main branch, and a branch that builds these kinds of land. */
function pullRequest(name, kinds) {
  build(name, ["park", "wood"]);
  write(`${name}/.gitignore`, "/tiles\n");
  write(`${name}/corpus/land/dataset.toml`, 'archive = "tiles"\n');
  shell(name, "git init -qb main; $T bless; git add -A; git commit -qm Bless");
  shell(name, "git update-ref refs/remotes/origin/main main");
  shell(name, "git checkout -qb change; git commit -q --allow-empty -m Change");
  build(name, kinds);
  return (inputs = {}, host = newHost(), from = REPOSITORY) => {
    const event = { pull_request: { number: 1, head: { repo: { full_name: from } } } };
    const ofEvent = { ...variables, GITHUB_EVENT_NAME: "pull_request", GITHUB_BASE_REF: "main" };
    return runAction({ workspace: join(scratch, name), inputs, event, variables: ofEvent, host });
  };
}

const rotate = (name) => shell(name, "$T bless --rotate --gc; git add -A; git commit -qm Rotate");

test("the action's steps, its scripts and the workflows of this repository and its docs pass the linters", () => {
  // actionlint reads only workflows, so the steps become those of one.
  const input = ([name, { default: value }]) => [name, { type: "string", default: value }];
  const inputs = Object.fromEntries(Object.entries(action.inputs).map(input));
  const jobs = { steps: { "runs-on": "ubuntu-latest", steps: action.runs.steps } };
  write("lint/steps.yml", stringify({ on: { workflow_call: { inputs } }, jobs }));
  const pages = ["docs/guide.md", "docs/reference/ci.md"].map((page) => readFileSync(join(project, page), "utf8"));
  const examples = pages.flatMap((page) => [...page.matchAll(/```yaml\n(on:.*?)```/gs)].map((match) => match[1]));
  assert.ok(examples.length >= 2);
  examples.forEach((text, index) => write(`lint/example-${index}.yml`, text));
  const files = (path, ending) => readdirSync(path).filter((it) => it.endsWith(ending)).map((it) => join(path, it));
  const workflows = [join(scratch, "lint"), join(project, ".github/workflows")].flatMap((path) => files(path, ".yml"));
  const scripts = files(join(project, ".github/action"), ".sh");
  for (const [linter, paths] of [["actionlint", workflows], ["shellcheck", scripts]]) {
    const run = spawnSync(linter, paths, { cwd: project, encoding: "utf8" });
    assert.equal(run.status, 0, `${linter}: ${run.error ?? run.stdout + run.stderr}`);
  }
});

test("only the first run compiles, even if it fails, and it does so outside the workspace", async () => {
  const run = pullRequest("cached", ["park"]);
  const host = newHost();
  const first = await run({}, host);
  assert.equal(first.code, 1);
  assert.match(first.log, /compiled in .*runner-/);
  const second = await run({}, host);
  assert.doesNotMatch(second.log, /compiled/);
  assert.match(second.summary, /^### fail/);
});

test("an outsider's harmless change passes once the commands of the summary have run", async () => {
  const run = pullRequest("outsider", ["park", "wood", "rock"]);
  const job = await run();
  assert.equal(job.code, 1);
  assert.match(job.log, /^::error::/m);
  assert.ok(existsSync(join(job.artifacts.get("tile-review"), "change-land.html")));
  const [, ARTIFACT] = [...job.artifacts].find(([name]) => name.startsWith("tilegate-"));
  const [, commands] = job.summary.match(/\*\*next\*\*\n\n```text\n([^`]*)```\n$/);
  shell("outsider", `${commands}test -z "$(git status --porcelain)"`, { ARTIFACT });
  const accepted = await run();
  assert.equal(accepted.code, 0, accepted.log);
  assert.deepEqual([...accepted.artifacts.keys()], ["tile-review"]);
});

test("every gate of a list on several lines runs, against the base", async () => {
  const run = pullRequest("lines", ["park"]);
  rotate("lines");
  const job = await run({ gates: "verify\ndrift\n" });
  assert.equal(job.code, 1);
  assert.match(job.summary, /findings of drift.*kind = wood is gone.*passes verify/s);
});

test("the inputs keep their meaning, and no typo in one passes", async () => {
  const run = pullRequest("inputs", ["park", "wood", "rock"]);
  rotate("inputs");
  const code = async (inputs) => (await run(inputs)).code;
  assert.equal(await code({ archive: "tiles", base: "main", root: "." }), 0);
  assert.equal(await code({ "require-expect": "true" }), 1);
  const typos = [{ "require-expect": "yes" }, { gates: "" }, { gates: "verify chekc" }, { base: "mian" }];
  for (const typo of [...typos, { archive: "--help" }]) {
    assert.equal(await code(typo), 2, JSON.stringify(typo));
  }
  write("inputs/corpus/land/policy.toml", 'ignore_ids = ["*"]\n');
  rotate("inputs");
  assert.equal(await code({}), 2);
  assert.equal(await code({ "accept-no-verdict": "true" }), 0);
});

test("accept-style-broken accepts a broken style", async () => {
  const run = pullRequest("styled", ["park", "wood"]);
  const woods = { id: "woods", type: "fill", source: "s", "source-layer": "land" };
  const layers = (kind) => [{ ...woods, filter: ["==", "kind", kind] }];
  for (const kind of ["wood", "wod"]) {
    shell("styled", "git update-ref refs/remotes/origin/main HEAD");
    const style = { version: 8, sources: { s: { type: "vector" } }, layers: layers(kind) };
    write("styled/corpus/land/map-style.json", JSON.stringify(style));
    rotate("styled");
  }
  assert.equal((await run()).code, 1);
  assert.equal((await run({ "accept-style-broken": "true" })).code, 0);
});

test("one comment is kept up to date, and a fork or a token that may not write does without", async () => {
  const run = pullRequest("comment", ["park", "wood", "rock"]);
  const host = newHost();
  await run({}, host);
  await run({ comment: "true" }, host, "outsider/tiles");
  assert.equal(host.comments.length, 0);
  await run({ comment: "true" }, host);
  assert.match(host.comments[0].body, /### mismatch/);
  host.comments.unshift({ ...host.comments[0], id: 99, user: { type: "User" } });
  rotate("comment");
  await run({ comment: "true" }, host);
  assert.deepEqual(host.comments.map((comment) => comment.body.match(/### (\w+)/)[1]), ["mismatch", "pass"]);
  const refused = await run({ comment: "true" }, { ...host, mayComment: false });
  assert.equal(refused.code, 0);
  assert.match(refused.log, /::warning::The comment was not written/);
});
