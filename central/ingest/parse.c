#include "central/ingest/parse.h"

#include <errno.h>
#include <obstack.h>
#include <sys/param.h>

#include "central/handler/call.h"
#include "common/text.h"

#define EXCERPT_SIZE 4096
#define ARENA_CHUNK_SIZE (1 << 20)

/* A report of 100 jobs is some 10,000 small allocations. They come from an arena, which is freed
 * all at once. With malloc and free, central took about a fifth more CPU time for each report (500
 * nodes of 100 jobs). This is the arena that this thread is parsing into, or NULL. */
static __thread struct obstack *current_arena;

/* obstack_alloc aligns by adding to a null pointer, which UBSan in clang would report. */
__attribute__((no_sanitize("pointer-overflow"))) static void *allocate(size_t size)
{
	return current_arena ? obstack_alloc(current_arena, (int)size) : malloc(size);
}

static void release(void *memory)
{
	if (!current_arena)
		free(memory);
}

void report_install_allocator(void)
{
	json_set_alloc_funcs(allocate, release);
}

void report_clear(Report *report)
{
	for (size_t i = 0; i < report->count; i++)
		free(report->entries[i]);
	free(report->entries);
	json_decref(report->refused);
}

static void add_refusal(Report *report, size_t index, const json_t *record, const Error *cause,
			bool is_billed)
{
	AUTO_FREE char *text = allocated(json_dumps(record, JSON_COMPACT | JSON_ENCODE_ANY));
	char excerpt[EXCERPT_SIZE];

	TEXT_COPY(excerpt, text);
	json_array_append_new(report->refused,
			      json_pack("{sI ss sb ss}", "index", (json_int_t)index, "cause",
					cause->text, "billed", is_billed, "record", excerpt));
}

void report_refuse(Report *report, const ReportEntry *entry, const Error *cause, bool is_billed)
{
	AUTO_JSON json_t *record = record_to_json(&entry->record);

	add_refusal(report, entry->index, record, cause, is_billed);
}

static int compare_entries(const void *left, const void *right)
{
	const ReportEntry *a = *(ReportEntry *const *)left, *b = *(ReportEntry *const *)right;
	int order = strcmp(a->record.node, b->record.node);

	if (order == 0)
		order = record_compare_attempts(&a->record, &b->record);
	/* A job's final record comes last, because it ends the job even if it is refused. */
	if (order == 0)
		order = (a->record.state == JOB_FINISHED) - (b->record.state == JOB_FINISHED);
	return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

void report_sort(Report *report)
{
	size_t kept = 0;

	for (size_t i = 0; i < report->count; i++)
		if (report->entries[i]->record.node[0])
			report->entries[kept++] = report->entries[i];
		else
			free(report->entries[i]);
	report->count = kept;
	if (kept > 0)
		qsort(report->entries, kept, sizeof(ReportEntry *), compare_entries);
}

size_t report_count_of_node(const Report *report, size_t first)
{
	const char *node = report->entries[first]->record.node;
	size_t end = first + 1;

	while (end < report->count && text_equal(report->entries[end]->record.node, node))
		end++;
	return end - first;
}

/* A spool's records may have a former name of the sender, so rename.c checks their nodes later. */
static void read_entries(Report *report, const json_t *records)
{
	for (size_t index = 0; index < report->record_count; index++) {
		const json_t *record = json_array_get(records, index);
		AUTO_FREE ReportEntry *entry = allocated(malloc(sizeof(ReportEntry)));
		Error cause;

		entry->index = index;
		if (record_from_json(record, &entry->record, &cause) < 0 ||
		    (!report->spool.id[0] &&
		     peer_require_node(report->peer, entry->record.node, &cause) < 0))
			add_refusal(report, index, record, &cause, false);
		else
			APPEND(report->entries, report->count, TAKE(entry));
	}
	report_sort(report);
}

static int read_node(const json_t *status, const Peer *peer, NodeStatus *node, Error *error)
{
	if (fields_from_json(node_status_fields, status, node, error) < 0)
		return fail(error, -EBADMSG, "The report's \"node\": %s", error->text);
	node->cores = MIN(node->cores, NODE_CORES_MAX);
	return peer_require_node(peer, node->name, error);
}

static int read_spool(const json_t *status, Report *report, Error *error)
{
	if (!report->node.name[0])
		return fail(error, -EBADMSG, "A report with \"spool\" needs \"node\"");
	if (fields_from_json(spool_status_fields, status, &report->spool, error) < 0)
		return fail(error, -EBADMSG, "The report's \"spool\": %s", error->text);
	return 0;
}

static int read_report(const json_t *body, Report *report, Error *error)
{
	const json_t *records = json_object_get(body, "records");
	const json_t *status = json_object_get(body, "node");
	const json_t *spool = json_object_get(body, "spool");

	report->record_count = json_array_size(records);
	if (!json_is_array(records))
		return fail(error, -EBADMSG, "The report has no \"records\" array");
	if (report->record_count > REPORT_RECORDS_MAX)
		return fail(error, -E2BIG, "The report has %zu records, over the limit of %d",
			    report->record_count, REPORT_RECORDS_MAX);

	int r = status ? read_node(status, report->peer, &report->node, error) : 0;
	if (r >= 0 && spool)
		r = read_spool(spool, report, error);
	if (r >= 0)
		read_entries(report, records);
	return r;
}

int report_parse(const char *text, size_t length, const Peer *peer, Report *report, Error *error)
{
	struct obstack arena;
	json_t *body; /* Do not change it, and do not keep a reference to any part of it. */

	*report = (Report){ .peer = peer, .refused = allocated(json_array()) };
	obstack_specify_allocation(&arena, ARENA_CHUNK_SIZE, 0, malloc, free);
	current_arena = &arena;
	int r = call_parse_body(text, length, &body, error);
	current_arena = NULL;

	if (r >= 0)
		r = read_report(body, report, error);
	obstack_free(&arena, NULL);
	return r;
}
