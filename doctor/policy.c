/* Checks that the policy is valid, is safe from other users, and is the one that the agent uses. */
#include <glob.h>
#include <sys/stat.h>

#include "common/text.h"
#include "doctor/checks.h"
#include "os/users.h"
#include "policy/digest.h"
#include "policy/lint.h"
#include "policy/loader/load.h"

#define POLICY_FILES "{/etc/cgquota," POLICY_PATH "," POLICY_PATH ".d," POLICY_PATH ".d/*.conf}"

/* Write access for a group is accepted, since that group is usually the admins. */
static void check_owners(Findings *findings)
{
	struct stat status;
	glob_t found = { 0 };

	glob(POLICY_FILES, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		AUTO_FREE char *fix = string_format("Run chown root and chmod o-w on %s", path);

		if (stat(path, &status) == 0 && (status.st_uid != 0 || status.st_mode & S_IWOTH))
			findings_add(findings,
				     status.st_mode & S_IWOTH ? SEVERITY_FAILED : SEVERITY_WARNING,
				     fix, "Others than root can change %s.", path);
	}
	globfree(&found);
}

/* Only the agent knows whether an empty file had content before. */
static void check_loaded(Findings *findings, const Policy *policy, const json_t *loaded)
{
	const char *running = json_text_at(loaded, "digest");
	char digest[POLICY_DIGEST_SIZE];
	bool has_blank_file = false;

	for (size_t i = 0; i < policy->file_count; i++)
		has_blank_file |= policy->files[i].is_blank;
	policy_digest(policy, digest);
	if (has_blank_file && json_text_at(loaded, "error")[0])
		findings_fail(findings, "Mend the file, then: cgquota check && cgquota reload",
			      "The agent has refused the policy. %s",
			      json_text_at(loaded, "error"));
	else if (json_text_at(loaded, "error")[0] || (running[0] && !text_equal(running, digest)))
		findings_fail(findings, "cgquota reload",
			      "The agent has not loaded the policy since it was changed.");
}

static void count_warning(void *count, const char *text)
{
	++*(size_t *)count;
}

void check_policy(Findings *findings, const Machine *machine)
{
	AUTO(policy_unref) Policy *policy = NULL;
	size_t warnings = 0;
	Error error;

	findings->topic = "policy";
	check_owners(findings);
	int r = policy_load(POLICY_PATH, &policy, &error);
	if (r < 0) {
		findings_fail_to_load(findings, r,
				      "Mend the file, then: cgquota check && cgquota reload",
				      error.text);
		return;
	}

	check_loaded(findings, policy, json_object_get(machine->status, "policy"));
	policy_lint(policy, account_in_group, count_warning, &warnings);
	findings_pass(findings, "The policy is valid, with %zu group%s.%s", policy->group_count - 1,
		      plural_s(policy->group_count - 1),
		      warnings > 0 ? "  It has warnings. To see them: cgquota check" : "");
}
