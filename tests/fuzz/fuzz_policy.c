/* Fuzzes the files that an admin writes: the policy, site.conf and a table of usage. */
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "cli/pool/usage_file.h"
#include "common/text.h"
#include "condor/config/export.h"
#include "policy/digest.h"
#include "policy/lint.h"
#include "policy/loader/load.h"
#include "policy/quota.h"
#include "protocol/site.h"
#include "tests/fuzz/support.h"

#define SHARE_TOLERANCE 1e-9

static int find_in_no_group(const char *user, const char *group, Error *error)
{
	return strlen(group) % 2 ? 0 : fail(error, -EAGAIN, "Cannot look up %s", group);
}

static int list_odd_members(const char *group, json_t *names, Error *error)
{
	return json_array_append_new(names, json_string("a\"\n\\$(HOME)"));
}

static void check_warning(void *context, const char *text)
{
	REQUIRE(is_plain_text(text));
}

static void check_tree(const Policy *policy)
{
	double sum = 0;

	for (size_t i = 0; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];

		REQUIRE(group->index == i && policy_find(policy, group->name) == group);
		REQUIRE(i == 0 || (!group_name_fault(group->name) && group->parent->index < i));
		REQUIRE(group->own_share >= 0 && group->own_share <= group->pool_share);
		sum += group->own_share;
	}
	REQUIRE(fabs(sum - 1) < SHARE_TOLERANCE);
}

/* The settings, written out plainly and in the opposite order, are the same policy. */
static void check_digest(const Policy *policy)
{
	char digest[POLICY_DIGEST_SIZE], digest_of_copy[POLICY_DIGEST_SIZE];
	AUTO(policy_unref) Policy *copy = NULL;
	Error error;
	TextStream stream;
	FILE *out = text_stream_open(&stream);

	for (size_t i = policy->group_count; i-- > 0;) {
		const Group *group = policy->groups[i];

		fprintf(out, "[%s%s]\n", i > 0 ? "Group " : "Defaults", i > 0 ? group->name : "");
		for (Key key = KEY_COUNT; key-- > 0;)
			if (setting_is_written(&group->settings[key]))
				fprintf(out, "%s=%s\n", keys[key].name, group->settings[key].text);
	}
	AUTO_FREE char *text = text_stream_close(&stream);

	REQUIRE(policy_load(input_file(text, stream.length), &copy, &error) == 0);
	policy_digest(policy, digest);
	policy_digest(copy, digest_of_copy);
	REQUIRE(text_equal(digest, digest_of_copy));
}

/* HTCondor expands $NAME(...) anywhere in its configuration, inside strings too. */
static bool has_foreign_macro(const char *text)
{
	static const char *const ours[] = { "$(UID_DOMAIN)", "$(JOB_TRANSFORM_NAMES)",
					    "$(IMMUTABLE_JOB_ATTRS)",
					    "$(SUBMIT_REQUIREMENT_NAMES)" };

	for (const char *sign = strchr(text, '$'); sign; sign = strchr(sign + 1, '$')) {
		const char *end = sign + 1;
		bool known = false;

		while (isalpha((unsigned char)*end) || *end == '_')
			end++;
		for (size_t i = 0; i < COUNT_OF(ours); i++)
			known = known || text_after(sign, ours[i]);
		if (*end == '(' && !known)
			return true;
	}
	return false;
}

static void check_export(const Policy *policy)
{
	Error error = { "" };
	TextStream stream;
	FILE *out = text_stream_open(&stream);

	explained(export_negotiator(policy, out, &error), &error);
	explained(export_schedd(policy, list_odd_members, out, &error), &error);
	AUTO_FREE char *text = text_stream_close(&stream);

	REQUIRE(!has_foreign_macro(text));
	for (char *rest = text; rest;)
		REQUIRE(is_plain_text(strsep(&rest, "\n")));
}

static void check_policy(const char *path)
{
	AUTO(policy_unref) Policy *policy = NULL;
	Error error = { "" };

	if (explained(policy_load(path, &policy, &error), &error) < 0)
		return;

	check_tree(policy);
	policy_lint(policy, find_in_no_group, check_warning, NULL);
	check_digest(policy);
	check_export(policy);
	quota_compute_shares(policy, 7);
	check_tree(policy);
}

static void check_site(const char *path)
{
	AUTO(site_free) Site *site = NULL;
	Error error = { "" };

	if (explained(site_load(path, &site, &error), &error) < 0)
		return;
	REQUIRE(site_check_addresses(site->central, &error) == 0);
	REQUIRE(site->certificates[0] == '/' && site->keep_records_usec >= USEC_PER_DAY);
}

static void check_usage(const char *path, const Policy *policy)
{
	__attribute__((cleanup(usage_file_clear))) UsageFile file = { 0 };
	Error error = { "" };

	if (explained(usage_file_read(path, policy, &file, &error), &error) < 0)
		return;
	for (size_t i = 0; i < file.count; i++) {
		const UserStanding *user = &file.users[i];

		REQUIRE(user->group && user->user[0] != '\0' && is_plain_text(user->user));
		REQUIRE(isfinite(user->charge) && user->charge >= 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Policy *example;

	if (!example)
		example = example_policy();

	const char *path = input_file(data, size);
	check_site(path);
	check_usage(path, example);
	check_policy(path); /* last, as it writes over the file */
	return 0;
}
