#include "simulator/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <sys/param.h>

#include "common/text.h"
#include "simulator/heap.h"

/* These are in pixels. The plot has a column of names, and two panels beside it. */
#define WIDTH 1100
#define MARGIN 20
#define PANEL_LEFT 270
#define PANEL_WIDTH 380
#define PANEL_STEP 420
#define HEADER_HEIGHT 90
#define HEADING_HEIGHT 60
#define TIMELINE_HEIGHT 70
#define TIMELINE_STEP 86
#define BAR_HEIGHT 10
#define BAR_STEP 26
#define BAR_LABEL_WIDTH 60

#define NAME_LENGTH_MAX 26
#define DUE_COLOUR "#d4d4d4"
#define BOLD "font-weight='bold'"
#define SMALL "font-size='10' fill='#555'"

/* Colour-blind readers can tell blue from orange. */
static const struct {
	const char *name;
	const char *colour;
} sides[] = { { "cgquota", "#0072b2" }, { "flat order", "#d55e00" } };

#define SIDES COUNT_OF(sides)

/* The indices of the groups that a part of the plot shows, in tree order. */
typedef struct Selection {
	size_t groups[PLOT_BARS_MAX];
	size_t count;
	size_t candidates;
} Selection;

typedef struct Plot {
	FILE *out;
	const Policy *policy;
	const Outcome *outcomes[SIDES];
	double seconds; /* of the longer replay */
	double y;       /* where the next part goes */
} Plot;

typedef struct TimeUnit {
	const char *name;
	double seconds;
} TimeUnit;

static TimeUnit unit_for(double seconds)
{
	if (seconds >= 3 * 86400)
		return (TimeUnit){ "d", 86400 };
	return seconds >= 3 * 3600 ? (TimeUnit){ "h", 3600 } : (TimeUnit){ "min", 60 };
}

__attribute__((format(printf, 5, 6))) static void
draw_text(const Plot *plot, double x, double y, const char *attributes, const char *format, ...)
{
	va_list arguments;
	char text[256];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	text_make_printable(text);

	fprintf(plot->out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
	for (const char *c = text; *c; c++)
		fprintf(plot->out, strchr("<>&", *c) ? "&#%d;" : "%c", *c);
	fputs("</text>\n", plot->out);
}

static void draw_box(const Plot *plot, double x, double y, double width, double height,
		     const char *colour)
{
	fprintf(plot->out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n", x, y,
		width, height, colour);
}

/* A long name loses its start, because the rows above show its ancestors. */
static void draw_name(const Plot *plot, double y, size_t index)
{
	const Group *group = plot->policy->groups[index];
	size_t length = strlen(group->name), cut = length - MIN(length, NAME_LENGTH_MAX);

	draw_text(plot, MARGIN + 6 * (MAX(group->depth, 1) - 1), y, group->depth <= 1 ? BOLD : "",
		  "%s%s", cut > 0 ? "…" : "", group->name + cut);
}

static double panel_left(size_t panel)
{
	return PANEL_LEFT + PANEL_STEP * (double)panel;
}

static Selection select_groups(const Outcome *outcome, unsigned depth_max, size_t count_max)
{
	const Policy *policy = &outcome->workload->groups.policy;
	AUTO_FREE HeapEntry *entries = NEW(HeapEntry, policy->group_count);
	AUTO_FREE bool *selected = NEW(bool, policy->group_count);
	Heap largest = { entries, 0 };

	for (size_t i = 0; i < policy->group_count; i++)
		if (policy->groups[i]->depth <= depth_max && outcome->groups[i].job_count > 0)
			heap_push(&largest, -outcome->groups[i].total.due, i);

	Selection selection = { .candidates = largest.count };
	for (size_t i = 0; i < count_max && largest.count > 0; i++)
		selected[heap_pop(&largest)] = true;
	for (size_t i = 0; i < policy->group_count; i++)
		if (selected[i])
			selection.groups[selection.count++] = i;
	return selection;
}

static void draw_header(Plot *plot, const char *title)
{
	const Workload *workload = plot->outcomes[0]->workload;

	draw_text(plot, MARGIN, 32, "font-size='17' " BOLD,
		  "%.60s: %zu job%s on %" PRIu64 " core%s", title, workload->job_count,
		  plural_s(workload->job_count), workload->cores, plural_s(workload->cores));
	draw_box(plot, MARGIN, 53, 12, 12, DUE_COLOUR);
	draw_text(plot, MARGIN + 18, 64, "", "cores due under the policy");
	for (size_t side = 0; side < SIDES; side++) {
		draw_box(plot, panel_left(side), 53, 12, 12, sides[side].colour);
		draw_text(plot, panel_left(side) + 18, 64, "", "%s: top-level share error %.2f%%",
			  sides[side].name, 100 * outcome_top_level_error(plot->outcomes[side]));
	}
	plot->y = HEADER_HEIGHT;
}

static void draw_heading(Plot *plot, const Selection *selection, const char *left,
			 const char *right)
{
	double y = plot->y + HEADING_HEIGHT - 18;

	if (selection->count < selection->candidates)
		draw_text(plot, MARGIN, y, SMALL, "the largest %zu of %zu groups", selection->count,
			  selection->candidates);
	draw_text(plot, panel_left(0), y, BOLD, "%s", left);
	draw_text(plot, panel_left(1), y, BOLD, "%s", right);
	plot->y += HEADING_HEIGHT;
}

/* The mean cores in a bin. The last bin may be short, and those after it are empty. */
static CoreUse cores_in_bin(const Outcome *outcome, size_t group, size_t bin)
{
	const CoreUse *sum = &outcome->groups[group].timeline[bin];
	double width = (double)outcome->bin_seconds;
	double seconds = fmax(fmin(width, (double)outcome->seconds - (double)bin * width), 1);

	return (CoreUse){ sum->held / seconds, sum->due / seconds };
}

static void draw_steps(const Plot *plot, size_t side, size_t group, double max_cores, bool due)
{
	const Outcome *outcome = plot->outcomes[side];
	double bottom = plot->y + TIMELINE_HEIGHT;

	fprintf(plot->out, "<path fill='%s' stroke='%s' d='M%.1f %.1f", due ? DUE_COLOUR : "none",
		due ? "none" : sides[side].colour, panel_left(side), bottom);
	for (size_t bin = 0; bin * outcome->bin_seconds < outcome->seconds; bin++) {
		CoreUse cores = cores_in_bin(outcome, group, bin);
		double end = (double)MIN((bin + 1) * outcome->bin_seconds, outcome->seconds);

		fprintf(plot->out, "V%.1fH%.1f",
			bottom - TIMELINE_HEIGHT * (due ? cores.due : cores.held) / max_cores,
			panel_left(side) + PANEL_WIDTH * end / plot->seconds);
	}
	fprintf(plot->out, "V%.1f'/>\n", bottom);
}

static void draw_timeline(Plot *plot, size_t group)
{
	double max_cores = 1;

	for (size_t side = 0; side < SIDES; side++)
		for (size_t bin = 0; bin < TIMELINE_BINS; bin++) {
			CoreUse cores = cores_in_bin(plot->outcomes[side], group, bin);
			max_cores = fmax(max_cores, fmax(cores.held, cores.due));
		}

	draw_name(plot, plot->y + TIMELINE_HEIGHT / 2.0 + 4, group);
	draw_text(plot, PANEL_LEFT - 5, plot->y + 8, "text-anchor='end' " SMALL, "%.0f", max_cores);
	draw_text(plot, PANEL_LEFT - 5, plot->y + TIMELINE_HEIGHT, "text-anchor='end' " SMALL, "0");
	for (size_t side = 0; side < SIDES; side++) {
		draw_box(plot, panel_left(side), plot->y, PANEL_WIDTH, TIMELINE_HEIGHT, "#f7f7f7");
		draw_steps(plot, side, group, max_cores, true);
		draw_steps(plot, side, group, max_cores, false);
	}
	plot->y += TIMELINE_STEP;
}

static void draw_time_axis(const Plot *plot)
{
	TimeUnit unit = unit_for(plot->seconds);
	double length = plot->seconds / unit.seconds, step = pow(10, floor(log10(length)));

	if (length / step < 3)
		step /= 2;
	for (size_t side = 0; side < SIDES; side++)
		for (int tick = 0; tick * step <= length; tick++)
			draw_text(plot, panel_left(side) + PANEL_WIDTH * tick * step / length,
				  plot->y, "text-anchor='middle' " SMALL, "%g %s", tick * step,
				  unit.name);
}

static void draw_bar(const Plot *plot, size_t panel, size_t side, double fraction, double value,
		     const char *unit)
{
	double width = (PANEL_WIDTH - BAR_LABEL_WIDTH) * fraction;
	double y = plot->y + (BAR_HEIGHT + 1) * (double)side;

	draw_box(plot, panel_left(panel), y, width, BAR_HEIGHT, sides[side].colour);
	draw_text(plot, panel_left(panel) + width + 4, y + BAR_HEIGHT - 1, SMALL, "%.2f %s", value,
		  unit);
}

static void draw_bars(Plot *plot, const Selection *selection)
{
	double max_error = 1e-4, max_wait = 1;

	for (size_t i = 0; i < selection->count; i++)
		for (size_t side = 0; side < SIDES; side++) {
			const Outcome *outcome = plot->outcomes[side];
			size_t group = selection->groups[i];

			max_error = fmax(max_error, outcome_share_error(outcome, group));
			max_wait = fmax(max_wait, outcome->groups[group].mean_wait_seconds);
		}

	for (size_t i = 0; i < selection->count; i++, plot->y += BAR_STEP) {
		draw_name(plot, plot->y + BAR_HEIGHT + 4, selection->groups[i]);
		for (size_t side = 0; side < SIDES; side++) {
			const Outcome *outcome = plot->outcomes[side];
			double error = outcome_share_error(outcome, selection->groups[i]);
			double wait = outcome->groups[selection->groups[i]].mean_wait_seconds;

			draw_bar(plot, 0, side, error / max_error, 100 * error, "%");
			draw_bar(plot, 1, side, wait / max_wait, wait / 3600, "h");
		}
	}
}

void plot_write(FILE *out, const char *title, const Outcome *cgquota, const Outcome *flat)
{
	Plot plot = {
		.out = out,
		.policy = &cgquota->workload->groups.policy,
		.outcomes = { cgquota, flat },
		.seconds = (double)MAX(cgquota->seconds, flat->seconds),
	};
	Selection timelines = select_groups(cgquota, 1, PLOT_TIMELINES_MAX);
	Selection bars = select_groups(cgquota, GROUP_DEPTH_MAX, PLOT_BARS_MAX);
	size_t height = HEADER_HEIGHT + 2 * HEADING_HEIGHT + timelines.count * TIMELINE_STEP +
			bars.count * BAR_STEP + MARGIN;

	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d %zu' font-family='sans-serif' font-size='12'>\n",
		WIDTH, height, WIDTH, height);
	draw_box(&plot, 0, 0, WIDTH, (double)height, "white");
	draw_header(&plot, title);

	draw_heading(&plot, &timelines, "Cores held with cgquota", "Cores held in the flat order");
	for (size_t i = 0; i < timelines.count; i++)
		draw_timeline(&plot, timelines.groups[i]);
	draw_time_axis(&plot);

	draw_heading(&plot, &bars, "Share error", "Mean wait");
	draw_bars(&plot, &bars);
	fputs("</svg>\n", out);
}
