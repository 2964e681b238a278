#include "policy/digest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/hash.h"

static uint64_t hash_names(char *const *names, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += hash_text(HASH_START, names[i]);
	return sum;
}

static uint64_t hash_setting(uint64_t hash, Key key, const Setting *setting)
{
	const Members *members = setting->members;
	bool is_number = key == KEY_QUOTA || key == KEY_CONTRIBUTION;

	hash = hash_number(hash_text(hash, keys[key].name),
			   setting->is_in_cores || setting->is_yes || setting->observes);
	/* 35.37% and 0.3537 differ in their last bit. */
	hash = hash_number(hash,
			   is_number ? (uint64_t)(setting->number * 1e9 + 0.5) : setting->usec);
	if (!members)
		return hash;

	hash = hash_number(hash, members->everyone);
	hash = hash_number(hash, hash_names(members->users, members->user_count));
	return hash_number(hash, hash_names(members->unix_groups, members->unix_group_count));
}

void policy_digest(const Policy *policy, char digest[POLICY_DIGEST_SIZE])
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < policy->group_count; i++) {
		const Group *group = policy->groups[i];

		for (const char *c = group->name; *c; c++)
			hash = hash_number(hash, (uint64_t)tolower((unsigned char)*c));
		for (Key key = 0; key < KEY_COUNT; key++)
			if (setting_is_written(&group->settings[key]))
				hash = hash_setting(hash, key, &group->settings[key]);
		hash = hash_number(hash, 0);
	}
	snprintf(digest, POLICY_DIGEST_SIZE, "%016" PRIx64, hash);
}
