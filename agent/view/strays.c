#include "agent/view/strays.h"

#include "common/text.h"

#define NO_UID UINT32_MAX

/* The maps grow while they are read in turn. A smaller remainder is only that growth. */
#define REMAINDER_MIN_NS (100 * USEC_PER_MSEC * NSEC_PER_USEC)

typedef struct Stray {
	StrayKey key;
	bool is_remainder; /* time that is in a total, but in none of its entries */
	uint64_t ns;
} Stray;

typedef struct Strays {
	Stray *list;
	size_t count, user_count; /* the users' remainders come first */
} Strays;

static void add_user(void *context, const StrayKey *key, uint64_t ns)
{
	Strays *strays = context;

	strays->list[0].ns = usec_sub(strays->list[0].ns, ns);
	APPEND(strays->list, strays->count, ((Stray){ *key, true, ns }));
}

static int compare_uids(const void *left, const void *right)
{
	const Stray *a = left, *b = right;

	return (a->key.uid > b->key.uid) - (a->key.uid < b->key.uid);
}

static void add_command(void *context, const StrayKey *key, uint64_t ns)
{
	Strays *strays = context;
	Stray stray = { *key, false, ns };
	Stray *user =
		bsearch(&stray, strays->list, strays->user_count, sizeof(Stray), compare_uids);

	if (!user)
		return;
	user->ns = usec_sub(user->ns, ns);
	APPEND(strays->list, strays->count, stray);
}

static int compare_sizes(const void *left, const void *right)
{
	const Stray *a = left, *b = right;

	return (a->ns < b->ns) - (a->ns > b->ns);
}

static json_t *describe_stray(const Stray *stray)
{
	char command[sizeof(stray->key.command)];

	TEXT_COPY(command, stray->key.command);
	return json_pack("{so ss? so}", "uid",
			 stray->key.uid == NO_UID ? json_null() : json_integer(stray->key.uid),
			 "command", stray->is_remainder ? NULL : command, "cpu_seconds",
			 json_seconds(stray->ns / NSEC_PER_USEC));
}

char *view_strays(const Node *node, Error *error)
{
	const Kernel *kernel = node->jobs.context.kernel;
	json_t *rows = allocated(json_array());
	AUTO_JSON json_t *view = allocated(json_pack("{so}", "strays", rows));
	Strays strays = { 0 };

	APPEND(strays.list, strays.count,
	       ((Stray){ { .uid = NO_UID }, true, kernel_stray_total_ns(kernel) }));
	int r = kernel_read_strays(kernel, STRAYS_BY_USER, add_user, &strays);
	strays.user_count = strays.count;
	qsort(strays.list, strays.count, sizeof(Stray), compare_uids);
	if (r >= 0)
		r = kernel_read_strays(kernel, STRAYS_BY_COMMAND, add_command, &strays);

	qsort(strays.list, strays.count, sizeof(Stray), compare_sizes);
	for (const Stray *stray = strays.list; stray < strays.list + strays.count; stray++)
		if (stray->ns >= (stray->is_remainder ? REMAINDER_MIN_NS : NSEC_PER_USEC))
			json_array_append_new(rows, describe_stray(stray));
	free(strays.list);
	if (r >= 0)
		return json_to_text(view);

	error_format(error, "Cannot read the strays from BPF: %s", strerror(-r));
	return NULL;
}
