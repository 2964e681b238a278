// Draws the charged cores of each day as a stacked bar, with a line at the group's share.
import { amount, utcDay } from './format.js';
import { empty, h } from './parts.js';

const DAY = 86400;
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

// Rounds up to a number whose half is also a round number.
function roundUp(number) {
	const scale = 10 ** Math.floor(Math.log10(number));

	return scale * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find(step => step * scale >= number);
}

function labelOf(series, group) {
	if (series.name === null)
		return 'all others';
	return series.name === group?.name && group.descendants > 0 ? 'own jobs' : series.name.split('.').at(-1);
}

// Averages over the part of each day that has passed, so that today can be compared with the other days.
function daysOf(timeline, group) {
	const today = timeline.as_of - timeline.as_of % DAY;

	return timeline.pool.core_seconds.map((pool, i, all) => {
		const start = today - DAY * (all.length - 1 - i);
		const seconds = Math.min(Math.max(timeline.as_of - start, 1), DAY);

		return {
			start,
			cores: timeline.series.map(series => series.core_seconds[i] / seconds),
			due: (group?.pool_share ?? 0) * pool / seconds,
		};
	});
}

// The pointer or the arrow keys pick a day. When no day is picked, `show` gets null.
function trackPickedDay(plot, show) {
	const columns = [...plot.children];
	let picked = null;
	const pick = day => {
		picked = day === null ? null : Math.min(Math.max(day, 0), columns.length - 1);
		columns.forEach((column, i) => column.classList.toggle('picked', i === picked));
		show(picked);
	};

	columns.forEach((column, i) => column.addEventListener('pointerenter', () => pick(i)));
	plot.addEventListener('pointerleave', event => event.pointerType === 'mouse' && pick(null));
	plot.addEventListener('blur', () => pick(null));
	plot.addEventListener('keydown', event => {
		const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];

		if (step && !event.altKey && !event.metaKey)
			pick((picked ?? columns.length) + step);
	});
	pick(null);
}

export function chart(timeline, group) {
	if (timeline.series.length === 0)
		return empty('Nothing was charged in these days', 'A job shows here within a minute of its start.');

	const days = daysOf(timeline, group);
	const top = roundUp(Math.max(...days.flatMap(day => [sum(day.cores), day.due])));
	const height = cores => `${100 * cores / top}%`;
	const colours = timeline.series.map((series, i) => series.name === null ? 'rest' : `series${i}`);
	const legend = h('div.legend', { 'aria-live': 'polite' });
	const plot = h('div.plot',
		{ tabindex: 0, role: 'img', 'aria-label': 'Cores by day. The arrow keys pick one.', 'data-key': 'chart' },
		days.map(day => h('div',
			day.cores.map((cores, i) => h(`i.${colours[i]}`, { style: { height: height(cores) } })),
			day.due > 0 && h('b', { style: { bottom: height(day.due) } }))));

	trackPickedDay(plot, picked => {
		const shown = picked === null ? days : [days[picked]];
		const entry = (swatch, label, valueOf) =>
			h('span', h(swatch), label, ' ', h('strong', amount(sum(shown.map(valueOf)) / shown.length)));

		legend.replaceChildren(
			h('span.when', picked === null ? 'Mean' : utcDay(shown[0].start)),
			...timeline.series.map((series, i) => entry(`i.${colours[i]}`, labelOf(series, group), day => day.cores[i])),
			group?.pool_share > 0 ? entry('b', 'its share', day => day.due) : '');
	});

	return h('div.chart',
		h('div.scale', [top, top / 2, 0].map(cores => h('span', amount(cores)))),
		plot,
		h('div.dates', [days[0], days[days.length >> 1]].map(day => h('span', utcDay(day.start))), h('span', 'Today')),
		legend);
}
