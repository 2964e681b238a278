/* Fuzzes the names of groups and users. What follows a zero byte is the local domain. */
#include "common/text.h"
#include "condor/classad.h"
#include "policy/job/admission.h"
#include "tests/fuzz/support.h"

static bool lies_in(const char *name, const Group *group)
{
	const char *rest = text_after_any_case(name, group->name);

	return !group->parent || (rest && (*rest == '\0' || *rest == '.'));
}

/* A valid name goes unquoted into HTCondor's configuration, into paths and into markup. */
static void check_valid_name(const char *name)
{
	REQUIRE(is_plain_text(name) && !strpbrk(name, " \"'`\\/<>&$#=,;:@*%()[]{}"));
	REQUIRE(name[0] != '\0' && name[0] != '.' && !strstr(name, ".."));
	REQUIRE(strlen(name) <= GROUP_NAME_MAX && group_name_depth(name) <= GROUP_DEPTH_MAX);
}

static void check_search(const Policy *policy, const char *name)
{
	const Group *deepest = policy_find_deepest(policy, name), *exact;
	Error error = { "" };

	REQUIRE(lies_in(name, deepest));
	for (const Group *child = deepest->first_child; child; child = child->next_sibling)
		REQUIRE(!lies_in(name, child));

	int r = explained(policy_require(policy, name, &exact, &error), &error);
	REQUIRE((r >= 0) == (strcasecmp(name, deepest->name) == 0));
	REQUIRE(r < 0 || exact == deepest);
}

static void check_accounting_group(const Policy *policy, const char *name)
{
	const char *after_prefix = text_after_any_case(name, NICE_PREFIX);
	const char *plain = after_prefix ? after_prefix : name;
	bool nice;

	const Group *group = resolve_accounting_group(policy, name, &nice);
	REQUIRE(lies_in(plain, group));
	/* The last part is the user's, whatever it is called. */
	REQUIRE(strcasecmp(plain, group->name) != 0 || !group->parent);
	REQUIRE(nice ? strcasestr(name, NICE_PREFIX) != NULL : !after_prefix);
}

static void check_owner(const Policy *policy, const char *text, const char *domain)
{
	Request request = { .group = "A" };
	const Owner *owner = &request.owner;
	char billed[NAME_SIZE];
	Placement placement;
	Error error = { "" };

	if (explained(owner_parse(text, domain, &request.owner, &error), &error) < 0)
		return;
	owner_format(owner, billed);
	REQUIRE(owner->name[0] != '\0' && is_plain_text(owner->name));
	REQUIRE(is_plain_text(owner->domain) && is_plain_text(billed));

	/* A domain that was cut short would be another domain. */
	if (!strchr(text, '@'))
		REQUIRE(strlen(owner->name) + strlen(owner->domain) ==
			strlen(text) + strlen(domain));

	/* Nobody passes for a member under another name. */
	if (explained(admission_decide(policy, &request, NULL, &placement, &error), &error) >= 0)
		REQUIRE((text_after(text, "alice") && text_equal(billed, "alice")) ||
			(text_after(text, "bob") && strcasecmp(owner->domain, "far") == 0));
}

static void check_quoting(const char *text)
{
	AUTO_FREE char *literal = classad_quote(text);
	size_t length = strlen(text);

	REQUIRE(is_plain_text(literal) && literal[0] == '"');
	REQUIRE(strcspn(literal + 1, "\"\\") == length && text_equal(literal + 1 + length, "\""));
}

static void check_copy(const char *text, size_t size)
{
	AUTO_FREE char *copy = NEW(char, size), *second = NEW(char, size);

	text_copy(copy, size, text);
	REQUIRE(is_plain_text(copy) && strlen(copy) == strnlen(text, size - 1));
	for (size_t i = 0; copy[i]; i++)
		REQUIRE(copy[i] == text[i] || copy[i] == '?');

	text_copy(second, size, copy);
	REQUIRE(text_equal(second, copy));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Policy *policy;
	AUTO_FREE char *name = input_text(data, size);
	size_t used = strlen(name) + (strlen(name) < size);
	AUTO_FREE char *domain = input_text(data + used, size - used);

	if (!policy)
		policy = example_policy();

	if (!group_name_fault(name))
		check_valid_name(name);
	check_search(policy, name);
	check_accounting_group(policy, name);
	check_owner(policy, name, domain);
	check_quoting(name);
	check_copy(name, 8);
	check_copy(name, NAME_SIZE);
	return 0;
}
