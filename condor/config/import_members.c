#include "condor/config/import_members.h"

#include <errno.h>
#include <sys/stat.h>

#include "common/text.h"
#include "condor/config/groupmap.h"
#include "condor/knobs.h"
#include "os/file.h"
#include "os/users.h"
#include "policy/members.h"

/* HTCondor's feature of this name defines a map and a submit requirement with the same name. */
#define FEATURE "AssignAccountingGroup"
#define MAP_FILE_KNOB "CLASSAD_USER_MAPFILE_" FEATURE
#define MAP_DATA_KNOB "CLASSAD_USER_MAPDATA_" FEATURE

#define LOGIN_LENGTH_MAX 32
#define TOKEN_DIGITS_MIN 16

typedef struct MemberImport {
	Draft *draft;
	const char *domain; /* if not NULL, each user is also listed as user@domain */
	size_t entry_count; /* in the map that is being read */
} MemberImport;

/* A map can also be keyed by a token's subject, an issuer or a certificate's name. */
static bool looks_like_login(const char *key)
{
	size_t length = strcspn(key, "@");
	size_t digits = strspn(key, "0123456789"),
	       hex_digits = strspn(key, "0123456789abcdefABCDEF-");

	return length <= LOGIN_LENGTH_MAX && !strpbrk(key, "/|") && digits < length &&
	       (hex_digits < length || length < TOKEN_DIGITS_MIN);
}

static void open_group(Draft *draft, DraftGroup *group, const GroupMapEntry *entry,
		       const char *cause)
{
	draft_not_carried(draft, "%s, %s, so %s is open to all. Its key is \"%.200s\".",
			  entry->origin, cause, group->name, entry->key);
	group->open = true;
}

/* For a group such as cms.\1, this opens every group that the name could become. */
static void open_computed_groups(Draft *draft, const GroupMapEntry *entry)
{
	AUTO_FREE char *start = allocated(strndup(entry->group, strcspn(entry->group, "\\")));
	AUTO_FREE char *unknown_name = string_format("%s?", start);
	const DraftGroup *fallback = draft_find_deepest(draft, unknown_name);
	AUTO_MAP Map opened = { 0 };

	for (DraftGroup *group = draft->groups; group < draft->groups + draft->group_count; group++)
		if (group == fallback || text_after_any_case(group->name, start)) {
			map_add_key(&opened, group->name);
			group->open = true;
		}

	AUTO_FREE char *names = names_join(&opened, ", ");
	draft_not_carried(draft,
			  "%s, which computes the group's name, so these are open to all: %s.",
			  entry->origin, names);
}

static void add_member(const MemberImport *import, DraftGroup *group, const GroupMapEntry *entry)
{
	bool has_account = account_by_name(entry->key, &(Account){ 0 }, &(Error){ "" }) >= 0;

	if (!member_is_plain_user(entry->key) || !(has_account || looks_like_login(entry->key))) {
		open_group(import->draft, group, entry, "which names no user's account");
		return;
	}
	if (!has_account)
		map_add_key(&group->users_without_account, entry->key);
	if (entry->uncertain_pattern)
		draft_please_check(
			import->draft,
			"%s makes %s a member of %s. That is wrong if the pattern of %s matches %s.",
			entry->origin, entry->key, group->name, entry->uncertain_pattern,
			entry->key);

	map_add_key(&group->users, entry->key);
	if (import->domain && !strchr(entry->key, '@')) {
		AUTO_FREE char *full = string_format("%s@%s", entry->key, import->domain);
		map_add_key(&group->users, full);
	}
}

static void on_map_entry(void *context, const GroupMapEntry *entry)
{
	MemberImport *import = context;
	Draft *draft = import->draft;

	if (entry->kind == GROUPMAP_IGNORED) {
		draft_not_carried(draft, "%s: %s. HTCondor ignores it too.", entry->origin,
				  entry->key);
		return;
	}
	import->entry_count++;
	if (strchr(entry->group, '\\')) {
		open_computed_groups(draft, entry);
		return;
	}

	DraftGroup *group = draft_find_deepest(draft, entry->group);
	if (!group->parent)
		draft_not_carried(draft,
				  "%s, as %s is not in GROUP_NAMES. Such jobs run in " NO_GROUP ".",
				  entry->origin, entry->group);
	if (entry->kind == GROUPMAP_PATTERN)
		open_group(draft, group, entry, "which names no single user");
	else
		add_member(import, group, entry);
}

static int read_map_file(MemberImport *import, const char *path, Error *error)
{
	AUTO_FREE char *text = NULL;

	int r = file_read_text(path, &text, error);
	return r < 0 ? r : groupmap_read(path, text, on_map_entry, import, error);
}

/* A file without an entry is most likely the wrong file, and would close every group. */
static int read_given_map(MemberImport *import, const char *path, Error *error)
{
	import->entry_count = 0;

	int r = read_map_file(import, path, error);
	if (r >= 0 && import->entry_count == 0)
		return fail(error, -ENODATA,
			    "%s is no accounting-group map: no line reads \"* USER GROUPS\".",
			    path);
	return r;
}

static bool is_among(const char *path, const char *const *files, size_t count)
{
	struct stat wanted, other;

	for (size_t i = 0; i < count && stat(path, &wanted) == 0; i++)
		if (stat(files[i], &other) == 0 && other.st_dev == wanted.st_dev &&
		    other.st_ino == wanted.st_ino)
			return true;
	return false;
}

/* A central manager often shares the schedd's configuration, but has only a copy of its map. */
static int read_schedd_map(MemberImport *import, const Map *knobs, const char *const *files,
			   size_t file_count, Error *error)
{
	const char *path = knob_text(knobs, MAP_FILE_KNOB);
	AUTO_FREE char *data = string_copy(knob_text(knobs, MAP_DATA_KNOB));

	if (!path[0])
		return groupmap_read(MAP_DATA_KNOB, data, on_map_entry, import, error);
	if (is_among(path, files, file_count))
		return 0;
	if (file_count > 0 && access(path, F_OK) < 0 && errno == ENOENT) {
		draft_please_check(
			import->draft,
			"The schedd's map %s is not on this machine, so the members come only from --map-file.",
			path);
		return 0;
	}
	return read_map_file(import, path, error);
}

/* A bare name in Members= is a user of the node's UID_DOMAIN. By default each machine has a
 * UID_DOMAIN of its own, which the nodes do not share. This returns such a domain, or else NULL. */
static const char *unshared_domain(const Map *knobs)
{
	const char *domain = knob_text(knobs, "UID_DOMAIN");

	return strcasecmp(domain, knob_text(knobs, "FULL_HOSTNAME")) == 0 ? domain : NULL;
}

static void note_uncertain_members(Draft *draft)
{
	AUTO_MAP Map closed = { 0 };

	for (const DraftGroup *group = draft->groups; group < draft->groups + draft->group_count;
	     group++) {
		AUTO_FREE char *unknown = names_join(&group->users_without_account, ", ");

		if (!group->open && unknown[0])
			draft_please_check(
				draft,
				"These members of %s have no account on this machine: %s. Members= must name the owners of jobs.",
				group->name, unknown);
		if (!group->open && group->parent && map_count(&group->users) == 0)
			map_add_key(&closed, group->name);
	}

	AUTO_FREE char *names = names_join(&closed, ", ");
	if (names[0])
		draft_please_check(draft,
				   "No map gives these groups to anyone, so they are closed: %s.",
				   names);
}

/* The feature refuses every job that its map puts in no group, so the root can be closed. A map
 * file may come from another submit node, whose rules are not known. Then the root stays open. */
static void set_root_members(Draft *draft, const Map *knobs, size_t file_count)
{
	if (file_count > 0 ||
	    !knob_list_has(knob_text(knobs, "SUBMIT_REQUIREMENT_NAMES"), FEATURE)) {
		draft->groups[0].open = true;
		draft_please_check(
			draft,
			"Anyone may run jobs in " NO_GROUP
			", also users who are in no map. To forbid that, set Members= in [Defaults].");
	} else if (!draft->groups[0].open) {
		draft_please_check(
			draft, NO_GROUP
			" is closed, as this schedd takes only the jobs that its map allows. If other schedds take more, remove Members= from [Defaults].");
	}
}

static int read_maps(Draft *draft, const Map *knobs, const char *const *files, size_t file_count,
		     Error *error)
{
	MemberImport import = { .draft = draft, .domain = unshared_domain(knobs) };

	for (size_t i = 0; i < draft->group_count; i++)
		draft->groups[i].open = false;

	int r = read_schedd_map(&import, knobs, files, file_count, error);
	for (size_t i = 0; r >= 0 && i < file_count; i++) {
		bool is_schedds = is_among(knob_text(knobs, MAP_FILE_KNOB), files + i, 1);

		import.domain = is_schedds ? unshared_domain(knobs) : NULL;
		if (!is_among(files[i], files, i))
			r = read_given_map(&import, files[i], error);
	}
	if (r < 0)
		return r;

	set_root_members(draft, knobs, file_count);
	note_uncertain_members(draft);
	if (file_count > 0 && unshared_domain(knobs))
		draft_please_check(
			draft,
			"UID_DOMAIN is only this machine's name. Unless a submit node shares UID_DOMAIN with the nodes, write its users as user@domain in every group.");
	return 0;
}

int import_members(Draft *draft, const char *const *files, size_t file_count, Error *error)
{
	AUTO_KNOBS Map knobs = KNOBS(MAP_FILE_KNOB, MAP_DATA_KNOB, "SUBMIT_REQUIREMENT_NAMES",
				     "UID_DOMAIN", "FULL_HOSTNAME");

	int r = knobs_read("SCHEDD", &knobs, error);
	if (r < 0)
		return r;

	draft->has_members = file_count > 0 || knob_text(&knobs, MAP_FILE_KNOB)[0] ||
			     knob_text(&knobs, MAP_DATA_KNOB)[0];
	if (draft->has_members)
		return read_maps(draft, &knobs, files, file_count, error);
	if (draft->group_count > 1)
		draft_not_carried(
			draft,
			"the members of groups. No map is configured on this machine, so every group is open to all. If a submit node has a map, give it as --map-file.");
	return 0;
}
