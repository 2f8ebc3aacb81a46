// Keeps one comment on the pull request up to date with the report. actions/github-script calls this function.

const { existsSync, readFileSync } = require("node:fs");

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_LENGTH = 60000;

/**
 * @param {string} path The file that contains the report.
 * @returns {string} The report. If it is too long, its middle is left out, and the verdict and next commands are kept.
 */
function readReport(path) {
  const report = existsSync(path) ? readFileSync(path, "utf8") : "";
  if (report === "") return "### tilegate has no verdict\n\nThe job's log says why.\n";
  if (report.length <= MAX_LENGTH) return report;
  const start = report.slice(0, report.lastIndexOf("\n", MAX_LENGTH / 2));
  const next = report.lastIndexOf("\n**next**\n");
  const end = next < 0 || report.length - next > MAX_LENGTH / 2 ? "" : report.slice(next);
  return `${start}\n\nThe rest of the report is in the job's summary.\n${end}`;
}

/**
 * @param {{github: any, context: any, core: any}} toolkit What actions/github-script provides.
 * @param {{summary: string, name: string}} use The report's file, and a name that identifies this use of the action.
 * @returns {Promise<void>}
 */
module.exports = async function updateComment({ github, context, core }, { summary, name }) {
  const marker = `<!-- tilegate ${encodeURIComponent(name)} -->`;
  const body = `${marker}\n${readReport(summary)}`;
  const pullRequest = { ...context.repo, issue_number: context.payload.pull_request.number };
  try {
    const comments = await github.paginate(github.rest.issues.listComments, pullRequest);
    const own = comments.find((comment) => comment.user?.type === "Bot" && comment.body?.startsWith(marker));
    if (own) await github.rest.issues.updateComment({ ...context.repo, comment_id: own.id, body });
    else await github.rest.issues.createComment({ ...pullRequest, body });
  } catch (error) {
    // A comment that cannot be written is only a warning, because the verdict does not depend on it.
    core.warning(`The comment was not written. The job needs the permission "pull-requests: write". ${error.message}`);
  }
};
