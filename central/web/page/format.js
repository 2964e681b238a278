// Formats numbers and times in a few characters.

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const small = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const days = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const UNITS = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']];

export const count = whole.format;

export function counted(number, noun) {
	return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

export function amount(number) {
	if (number > 0 && number < 0.01)
		return '<0.01';
	return (number < 10 ? small : number < 100_000 ? whole : short).format(number);
}

export function percent(part) {
	if (part > 0 && part < 0.00001)
		return '<0.001%';
	return `${part < 0.01 ? small.format(100 * part) : (100 * part).toFixed(1)}%`;
}

export function times(standing) {
	return `${standing < 10 ? standing.toFixed(2) : amount(standing)}×`;
}

// A group with subgroups has a range of ranks: one for each subgroup, and one for its own jobs.
export function ranks({ first_rank, descendants }) {
	return descendants > 0 ? `${count(first_rank)}–${count(first_rank + descendants)}` : count(first_rank);
}

export function duration(seconds) {
	const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size) ?? UNITS.at(-1);

	return `${Math.floor(Math.max(seconds, 0) / size)}\u00a0${unit}`;
}

export function utcDay(seconds) {
	return days.format(1000 * seconds);
}
