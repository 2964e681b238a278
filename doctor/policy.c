#include <glob.h>
#include <sys/stat.h>

#include "common/text.h"
#include "doctor/checks.h"
#include "os/account.h"
#include "policy/digest.h"
#include "policy/lint.h"
#include "policy/loader/load.h"

#define POLICY_FILES "{/etc/cgquota," POLICY_PATH "," POLICY_PATH ".d," POLICY_PATH ".d/*.conf}"

/* A group that may write is taken to be the admins. */
static void check_owners(Checkup *checkup)
{
	struct stat status;
	glob_t found = { 0 };

	glob(POLICY_FILES, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		AUTO_FREE char *fix = string_format("Run chown root and chmod o-w on %s", path);

		if (stat(path, &status) == 0 && (status.st_uid != 0 || status.st_mode & S_IWOTH))
			checkup_note(checkup,
				     status.st_mode & S_IWOTH ? GRADE_FAILED : GRADE_WARNING, fix,
				     "Others than root can change %s.", path);
	}
	globfree(&found);
}

static bool policy_has_blank_file(const Policy *policy)
{
	for (size_t i = 0; i < policy->file_count; i++)
		if (policy->files[i].is_blank)
			return true;
	return false;
}

/* Only the agent knows whether an empty file had content before. */
static void check_loaded(Checkup *checkup, const Policy *policy, const json_t *loaded)
{
	const char *running = json_text_at(loaded, "digest");
	char digest[POLICY_DIGEST_SIZE];

	policy_digest(policy, digest);
	if (policy_has_blank_file(policy) && json_text_at(loaded, "error")[0])
		checkup_fail(checkup, "Mend the file, then: cgquota check && cgquota reload",
			     "The agent has refused the policy. %s", json_text_at(loaded, "error"));
	else if (json_text_at(loaded, "error")[0] || (running[0] && !text_equal(running, digest)))
		checkup_fail(checkup, "cgquota reload",
			     "The agent has not loaded the policy since it was changed.");
}

static void count_warning(void *count, const char *text)
{
	++*(size_t *)count;
}

void check_policy(Checkup *checkup, const Machine *machine)
{
	AUTO(policy_unref) Policy *policy = NULL;
	size_t remarks = 0;
	Error error;

	checkup->topic = "policy";
	check_owners(checkup);
	int r = policy_load(POLICY_PATH, &policy, &error);
	if (r < 0) {
		checkup_fail_to_load(checkup, r,
				     "Mend the file, then: cgquota check && cgquota reload",
				     error.text);
		return;
	}

	check_loaded(checkup, policy, json_object_get(machine->status, "policy"));
	policy_lint(policy, account_in_group, count_warning, &remarks);
	checkup_pass(checkup, "It is valid, with %zu group%s.%s", policy->group_count - 1,
		     plural_s(policy->group_count - 1),
		     remarks > 0 ? " For what may not be meant, see: cgquota check" : "");
}
