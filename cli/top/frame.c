#include "cli/top/frame.h"

#include <sys/param.h>

#include "common/text.h"
#include "display/screen.h"

#define GAUGE_WIDTH 20

/* Of a screen: the summary, the trouble, the headings and the keys. */
#define LINES_AROUND_TREE 4

/* Further than any tree is long, with room to add to it. */
#define THE_END (SIZE_MAX / 2)

/* A line that drops whatever would pass the terminal's edge. */
typedef struct Line {
	const Terminal *terminal;
	FILE *stream;
	size_t width;
	bool full;
} Line;

/* Takes the text. If it is too long it is left out whole, unless it is the first on the line. */
static void put(Line *line, Style style, char *taken)
{
	AUTO_FREE char *text = taken;
	size_t room = line->terminal->width - line->width;

	text_make_printable(text);
	line->full |= text_width(text) > room;
	if (line->full && line->width > 0)
		return;

	text[text_fit(text, room)] = '\0';
	terminal_print(line->terminal, line->stream, style, text);
	line->width += text_width(text);
}

static void print_summary(const Frame *frame, const Terminal *terminal, FILE *stream)
{
	const json_t *view = frame->view;
	size_t jobs = json_array_size(json_object_get(view, "jobs"));
	double cores = json_number_at(view, "cores"), used = json_number_at(view, "used_cores");
	Line line = { terminal, .stream = stream };

	put(&line, STYLE_STRONG, string_copy(json_text_at(view, "node")));
	put(&line, STYLE_PLAIN, string_format("  %zu job%s", jobs, plural_s(jobs)));
	if (json_is_number(json_object_get(view, "used_cores"))) {
		AUTO_FREE char *gauge = top_gauge(used, cores, GAUGE_WIDTH);

		put(&line, STYLE_PLAIN, string_format("  %.2f of %.0f cores", used, cores));
		put(&line, STYLE_GOOD, string_format("  %s", gauge));
	}
	put(&line, STYLE_FAINT, string_format("  %s", date_format((double)frame->taken).text));
}

/* Two lines, of which the second is empty if all is well. */
static void print_head(const Frame *frame, const Terminal *terminal, FILE *stream)
{
	const char *trouble = json_text_at(frame->view, "trouble");
	Line line = { terminal, .stream = stream };

	if (frame->view)
		print_summary(frame, terminal, stream);
	putc('\n', stream);
	if (frame->failure.text[0])
		put(&line, STYLE_BAD, string_copy(frame->failure.text));
	else if (trouble[0])
		put(&line, STYLE_WARNING, string_copy(trouble));
	putc('\n', stream);
}

void frame_print(const Frame *frame, const Terminal *terminal, FILE *stream)
{
	AUTO(grid_free) Grid *tree = top_tree(frame->view, frame->order, frame->groups_only);

	print_head(frame, terminal, stream);
	grid_print(tree, terminal, stream);
}

static void print_keys(const Frame *frame, const Terminal *terminal, FILE *stream, size_t lines)
{
	Line line = { terminal, .stream = stream };

	put(&line, STYLE_FAINT, string_copy("q quit"));
	if (lines > frame->page)
		put(&line, STYLE_FAINT,
		    string_format("   ↑↓ %zu-%zu of %zu", frame->skipped + 1,
				  frame->skipped + frame->page, lines));
	put(&line, STYLE_FAINT, string_format("   s sort: %s", job_order_names[frame->order]));
	put(&line, STYLE_FAINT,
	    string_format("   g %s jobs", frame->groups_only ? "show" : "hide"));
}

void frame_draw(Frame *frame, const Terminal *terminal, FILE *stream)
{
	AUTO(grid_free) Grid *tree = top_tree(frame->view, frame->order, frame->groups_only);
	size_t lines = grid_line_count(tree) - 1;

	frame->page = MAX(terminal->height, LINES_AROUND_TREE + 1) - LINES_AROUND_TREE;
	frame->skipped = MIN(frame->skipped, lines - MIN(lines, frame->page));

	print_head(frame, terminal, stream);
	grid_print_window(tree, terminal, stream, frame->skipped, frame->page);
	for (size_t line = lines; line < frame->page; line++)
		putc('\n', stream);
	print_keys(frame, terminal, stream, lines);
}

void frame_press(Frame *frame, int key)
{
	switch (key) {
	case PRESSED_UP:
	case 'k':
		frame->skipped -= MIN(frame->skipped, 1);
		break;
	case PRESSED_DOWN:
	case 'j':
		frame->skipped++;
		break;
	case PRESSED_PAGE_UP:
	case 'b':
		frame->skipped -= MIN(frame->skipped, frame->page);
		break;
	case PRESSED_PAGE_DOWN:
	case ' ':
		frame->skipped += frame->page;
		break;
	case PRESSED_HOME:
		frame->skipped = 0;
		break;
	case PRESSED_END:
		frame->skipped = THE_END;
		break;
	case 's':
		frame->order = (frame->order + 1) % ORDER_COUNT;
		break;
	case 'g':
		frame->groups_only = !frame->groups_only;
		break;
	default:
		break;
	}
}
