#include "agent/strays.h"

#include "common/text.h"

#define NO_UID UINT32_MAX

/* The tables are read one after the other, and grow meanwhile. */
#define LEAST_REMAINDER_NS (100 * USEC_PER_MSEC * NSEC_PER_USEC)

typedef struct Stray {
	StrayKey key;
	bool is_remainder;
	uint64_t ns;
} Stray;

typedef struct Strays {
	Stray *list;
	size_t count, user_count; /* the users' remainders come first */
} Strays;

static void take_user(void *context, const StrayKey *key, uint64_t ns)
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

static void take_command(void *context, const StrayKey *key, uint64_t ns)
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

static json_t *view_stray(const Stray *stray)
{
	char command[sizeof(stray->key.command)];

	TEXT_COPY(command, stray->key.command);
	return json_pack("{so ss? so}", "uid",
			 stray->key.uid == NO_UID ? json_null() : json_integer(stray->key.uid),
			 "command", stray->is_remainder ? NULL : command, "cpu_seconds",
			 json_seconds(stray->ns / NSEC_PER_USEC));
}

int strays_view(const Kernel *kernel, json_t **view, Error *error)
{
	json_t *rows = allocated(json_array());
	AUTO_JSON json_t *whole = allocated(json_pack("{so}", "strays", rows));
	Strays strays = { 0 };

	APPEND(strays.list, strays.count,
	       ((Stray){ { .uid = NO_UID }, true, kernel_stray_total_ns(kernel) }));
	int r = kernel_read_strays(kernel, STRAYS_BY_USER, take_user, &strays);
	strays.user_count = strays.count;
	qsort(strays.list, strays.count, sizeof(Stray), compare_uids);
	if (r >= 0)
		r = kernel_read_strays(kernel, STRAYS_BY_COMMAND, take_command, &strays);

	qsort(strays.list, strays.count, sizeof(Stray), compare_sizes);
	for (const Stray *stray = strays.list; stray < strays.list + strays.count; stray++)
		if (stray->ns >= (stray->is_remainder ? LEAST_REMAINDER_NS : NSEC_PER_USEC))
			json_array_append_new(rows, view_stray(stray));
	free(strays.list);
	if (r < 0)
		return fail_errno(error, r, "Cannot read the strays from BPF");

	*view = TAKE(whole);
	return 0;
}
