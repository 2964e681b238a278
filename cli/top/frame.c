#include "cli/top/frame.h"

#include <sys/param.h>

#include "common/text.h"
#include "display/screen.h"

#define GAUGE_WIDTH 20

/* The summary, the error line, the headings and the help for the keys. */
#define LINES_AROUND_TREE 4

/* This is past the end of any tree, and adding to it does not overflow. */
#define SCROLL_TO_END (SIZE_MAX / 2)

/* A line of output that never gets wider than the terminal. */
typedef struct Line {
	const Terminal *terminal;
	FILE *stream;
	size_t width;
	bool full;
} Line;

/* A text that does not fit is left out, unless it is the first on the line. Then it is cut. */
__attribute__((format(printf, 3, 4))) static void line_add(Line *line, Style style,
							   const char *format, ...)
{
	size_t room = line->terminal->width - line->width;
	va_list arguments;
	Error part;

	va_start(arguments, format);
	error_vformat(&part, format, arguments);
	va_end(arguments);

	line->full |= text_width(part.text) > room;
	if (line->full && line->width > 0)
		return;

	part.text[text_fit(part.text, room)] = '\0';
	terminal_print(line->terminal, line->stream, style, part.text);
	line->width += text_width(part.text);
}

static void print_summary(const Frame *frame, const Terminal *terminal, FILE *stream)
{
	const json_t *view = frame->view;
	size_t jobs = json_array_size(json_object_get(view, "jobs"));
	double cores = json_number_at(view, "cores"), used = json_number_at(view, "used_cores");
	Line line = { terminal, .stream = stream };

	line_add(&line, STYLE_BOLD, "%s", json_text_at(view, "node"));
	line_add(&line, STYLE_PLAIN, "  %zu job%s", jobs, plural_s(jobs));
	if (json_is_number(json_object_get(view, "used_cores"))) {
		AUTO_FREE char *gauge = top_gauge(used, cores, GAUGE_WIDTH);

		line_add(&line, STYLE_PLAIN, "  %.2f of %.0f cores", used, cores);
		line_add(&line, STYLE_GOOD, "  %s", gauge);
	}
	line_add(&line, STYLE_FAINT, "  %s", date_format((double)frame->updated).text);
}

/* Prints two lines. The second is empty unless there is a problem. */
static void print_header(const Frame *frame, const Terminal *terminal, FILE *stream)
{
	const char *trouble = json_text_at(frame->view, "trouble");
	Line line = { terminal, .stream = stream };

	if (frame->view)
		print_summary(frame, terminal, stream);
	putc('\n', stream);
	if (frame->failure.text[0])
		line_add(&line, STYLE_BAD, "%s", frame->failure.text);
	else if (trouble[0])
		line_add(&line, STYLE_WARNING, "%s", trouble);
	putc('\n', stream);
}

void frame_print(const Frame *frame, const Terminal *terminal, FILE *stream)
{
	AUTO(grid_free) Grid *tree = top_tree(frame->view, frame->order, frame->groups_only);

	print_header(frame, terminal, stream);
	grid_print(tree, terminal, stream);
}

static void print_keys(const Frame *frame, const Terminal *terminal, FILE *stream, size_t lines)
{
	Line line = { terminal, .stream = stream };

	line_add(&line, STYLE_FAINT, "q quit");
	if (lines > frame->page_lines)
		line_add(&line, STYLE_FAINT, "   ↑↓ %zu-%zu of %zu", frame->scroll + 1,
			 frame->scroll + frame->page_lines, lines);
	line_add(&line, STYLE_FAINT, "   s sort: %s", job_order_names[frame->order]);
	line_add(&line, STYLE_FAINT, "   g %s jobs", frame->groups_only ? "show" : "hide");
}

void frame_draw(Frame *frame, const Terminal *terminal, FILE *stream)
{
	AUTO(grid_free) Grid *tree = top_tree(frame->view, frame->order, frame->groups_only);
	size_t lines = grid_line_count(tree) - 1;

	frame->page_lines = MAX(terminal->height, LINES_AROUND_TREE + 1) - LINES_AROUND_TREE;
	frame->scroll = MIN(frame->scroll, lines - MIN(lines, frame->page_lines));

	print_header(frame, terminal, stream);
	grid_print_window(tree, terminal, stream, frame->scroll, frame->page_lines);
	for (size_t line = lines; line < frame->page_lines; line++)
		putc('\n', stream);
	print_keys(frame, terminal, stream, lines);
}

void frame_press(Frame *frame, int key)
{
	switch (key) {
	case PRESSED_UP:
	case 'k':
		frame->scroll -= MIN(frame->scroll, 1);
		break;
	case PRESSED_DOWN:
	case 'j':
		frame->scroll++;
		break;
	case PRESSED_PAGE_UP:
	case 'b':
		frame->scroll -= MIN(frame->scroll, frame->page_lines);
		break;
	case PRESSED_PAGE_DOWN:
	case ' ':
		frame->scroll += frame->page_lines;
		break;
	case PRESSED_HOME:
		frame->scroll = 0;
		break;
	case PRESSED_END:
		frame->scroll = SCROLL_TO_END;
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
