#include "protocol/site.h"

#include <errno.h>
#include <stddef.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"
#include "os/inifile.h"
#include "protocol/wire.h"

#define KEEP_RECORDS_USEC (400 * USEC_PER_DAY)

int site_check_addresses(const char *list, Error *error)
{
	AUTO_FREE char *copy = string_copy(list);
	char *rest = copy, *address;

	if (list[strspn(list, LIST_SEPARATORS)] == '\0')
		return fail(error, -EINVAL, "central needs an address.");
	while ((address = strtok_r(rest, LIST_SEPARATORS, &rest))) {
		const char *host = text_after_any_case(address, "https://");

		if (host ? *host == '\0' : strchr(address, ':') || !strchr(address, '/'))
			return fail(
				error, -EINVAL,
				"\"%.200s\" is neither like https://host:7443 nor the path of a socket.",
				address);
	}
	return 0;
}

static int check_path(const char *text, Error *error)
{
	return text[0] == '/' ? 0 : fail(error, -EINVAL, "\"%.200s\" is not a full path.", text);
}

/* A bare port is refused: to Listen= it means every address, which nobody should get by a slip. */
static int check_web(const char *text, Error *error)
{
	const char *colon = strrchr(text, ':');

	if (text_equal(text, WEB_OFF) ||
	    (colon && colon > text && text_to_count(colon + 1, 0, UINT16_MAX, &(uint64_t){ 0 })))
		return 0;
	return fail(error, -EINVAL, "\"%.200s\" is neither like " WEB_ADDRESS " nor " WEB_OFF ".",
		    text);
}

static int check_hosts(const char *list, Error *error)
{
	if (!strpbrk(list, ":/*"))
		return 0;
	return fail(error, -EINVAL, "write whole names without a port, as in cm.example.org.");
}

static const struct {
	const char *section;
	const char *name;
	size_t offset; /* of a char * */
	const char *default_text;
	int (*check)(const char *text, Error *error);
} texts[] = {
	{ "Network", "Central", offsetof(Site, central), CENTRAL_SOCKET, site_check_addresses },
	{ "Network", "Certificates", offsetof(Site, certificates), CERTIFICATES_PATH, check_path },
	{ "Central", "Listen", offsetof(Site, listen), "", NULL },
	{ "Central", "Database", offsetof(Site, database), DATABASE_PATH, NULL },
	{ "Central", "Nodes", offsetof(Site, nodes), "", NULL },
	{ "Central", "Readers", offsetof(Site, readers), "", NULL },
	{ "Central", "Admins", offsetof(Site, admins), "", NULL },
	{ "Central", "Web", offsetof(Site, web), WEB_ADDRESS, check_web },
	{ "Central", "WebHosts", offsetof(Site, web_hosts), "", check_hosts },
};

/* The one key that is not a text comes after those that are. */
#define KEEP_RECORDS COUNT_OF(texts)

typedef struct Loader {
	Site *site;
	const char *section;
	unsigned set_on_line[KEEP_RECORDS + 1];
} Loader;

static char **text_of(Site *site, size_t key)
{
	return (char **)((char *)site + texts[key].offset);
}

static const char *name_of(size_t key)
{
	return key == KEEP_RECORDS ? "KeepRecords" : texts[key].name;
}

static int on_section(void *context, unsigned line, char *title, Error *error)
{
	Loader *loader = context;

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (strcasecmp(title, texts[i].section) == 0) {
			loader->section = texts[i].section;
			return 0;
		}
	return fail(error, -EINVAL, "unknown section [%.200s]. Write [Network] or [Central].",
		    title);
}

static int assign(Site *site, size_t key, const char *value, Error *error)
{
	if (key == KEEP_RECORDS) {
		int r = duration_parse(value, &site->keep_records_usec, error);
		if (r >= 0 && site->keep_records_usec < USEC_PER_DAY)
			return fail(error, -ERANGE, "it must be a day or more, or infinity.");
		return r;
	}

	if (texts[key].check && texts[key].check(value, error) < 0)
		return -EINVAL;
	free(*text_of(site, key));
	*text_of(site, key) = string_copy(value);
	return 0;
}

static int on_assignment(void *context, unsigned line, const char *name, char *value, Error *error)
{
	Suggestion suggestion = { .typed = name };
	Loader *loader = context;
	size_t key = 0;

	while (key <= KEEP_RECORDS && strcasecmp(name, name_of(key)) != 0)
		suggestion_offer(&suggestion, name_of(key++));
	if (key > KEEP_RECORDS) {
		AUTO_FREE char *hint = suggestion_sentence(&suggestion);
		return fail(error, -EINVAL, "unknown key \"%.64s\".%s", name, hint);
	}

	const char *section = key == KEEP_RECORDS ? "Central" : texts[key].section;
	if (!loader->section || !text_equal(loader->section, section))
		return fail(error, -EINVAL, "%s= belongs in [%s].", name_of(key), section);
	if (loader->set_on_line[key] > 0)
		return fail(error, -EINVAL, "%s= is already set on line %u. Keep one of the two.",
			    name_of(key), loader->set_on_line[key]);
	if (value[0] == '\0')
		return fail(error, -EINVAL, "%s= has no value. Give one or remove the line.",
			    name_of(key));

	loader->set_on_line[key] = line;
	if (assign(loader->site, key, value, error) < 0)
		return fail(error, -EINVAL, "%s=: %s", name_of(key), error->text);
	return 0;
}

int site_load(const char *path, Site **site, Error *error)
{
	static const IniHandlers handlers = { on_section, on_assignment };
	AUTO(site_free) Site *loaded = NEW(Site, 1);

	for (size_t key = 0; key < COUNT_OF(texts); key++)
		*text_of(loaded, key) = string_copy(texts[key].default_text);
	loaded->keep_records_usec = KEEP_RECORDS_USEC;

	int r = inifile_read(path ? path : SITE_PATH, &handlers, &(Loader){ .site = loaded },
			     error);
	if (r < 0 && (path || r != -ENOENT))
		return r;

	*site = TAKE(loaded);
	return 0;
}

void site_free(Site *site)
{
	for (size_t key = 0; site && key < COUNT_OF(texts); key++)
		free(*text_of(site, key));
	free(site);
}
