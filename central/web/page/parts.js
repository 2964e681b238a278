// The pieces that views are built from. Text only ever enters the page as a text node.
import { count, percent, times } from './format.js';
import { linkToGroup, redraw } from './route.js';

const present = value => value !== undefined && value !== null && value !== false;

// h('td.number', { title: 'Cores' }, child, ...). The attributes may be left out.
export function h(selector, ...children) {
	const [tag, ...classes] = selector.split('.');
	const element = document.createElement(tag);
	const attributes = children[0]?.constructor === Object ? children.shift() : {};

	element.classList.add(...classes.filter(Boolean));
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === 'function')
			element.addEventListener(name, value);
		else if (name === 'style')
			Object.assign(element.style, value);
		else if (present(value))
			element.setAttribute(name, value);
	}
	element.append(...children.flat(Infinity).filter(present));
	return element;
}

export function card(title, aside, ...content) {
	return h('section.card', h('div.heading', h('h2', title), aside), content);
}

export function empty(title, ...advice) {
	return h('p.empty', h('strong', title), advice);
}

// Each heading is a selector and its content.
export function table(headings, rows) {
	const cells = headings.map(([selector, ...content]) => h(selector, { scope: 'col' }, content));

	return h('table', h('thead', h('tr', cells)), h('tbody', rows));
}

// A row of links, of which one is selected. Each choice is a label, an address, and whether it is selected.
export function choices(label, list) {
	return h('div.choices', { role: 'group', 'aria-label': label },
		list.map(([text, href, chosen]) => h('a', { href, 'aria-current': chosen && 'true', 'data-key': text }, text)));
}

export function groupLink(name) {
	return h('a', { href: linkToGroup(name) }, name);
}

export function badge(tone, text) {
	return h(`span.badge.${tone}`, text);
}

export function toneOf({ standing }) {
	return standing === null ? 'none' : standing > 1.005 ? 'over' : 'under';
}

// The group's share is always in the middle of the gauge, so that small groups are as easy to read as large ones.
export function gauge(row) {
	const filled = row.standing === null ? Number(row.usage_share > 0) : Math.min(row.standing / 2, 1);

	return h(`span.standing.${toneOf(row)}`,
		{ title: `Uses ${percent(row.usage_share)} of the pool, and is due ${percent(row.pool_share)}` },
		h('span.gauge', h('i', { style: { width: `${100 * filled}%` } })),
		h('span.figure', row.standing === null ? 'no share' : times(row.standing)));
}

// How far the reader has paged in each list.
export const offsets = new Map();

// Fetches the current page of a list. If the list has become too short for that page, it fetches the first.
export async function askPage(key, askFrom) {
	const part = await askFrom(offsets.get(key));
	const gone = part.offset > 0 && part.rows.length === 0;

	offsets.set(key, gone ? 0 : part.offset);
	return { ...gone ? await askFrom(0) : part, key };
}

export function pager({ key, offset, limit, total, rows }) {
	const button = (label, text, to) => h('button', {
		'aria-label': label,
		'aria-disabled': (to < 0 || to >= total) && 'true',
		'data-key': `${label} ${key}`,
		click() {
			if (to >= 0 && to < total)
				offsets.set(key, to);
			redraw();
		},
	}, text);

	return total > limit && h('div.pager',
		h('span', `${count(offset + 1)}–${count(offset + rows.length)} of ${count(total)}`),
		button('Previous', '‹', offset - limit), button('Next', '›', offset + limit));
}
