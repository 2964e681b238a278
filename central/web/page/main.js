// Draws the view that the address names, and keeps it up to date.
import { BadRequest, ask, clearCache } from './central.js';
import { groupCards } from './group.js';
import { card, empty, h } from './parts.js';
import { currentRoute, linkWith } from './route.js';
import { holdsView, nodesView, notices, tiles } from './pool.js';
import { hasShortTree, searchCards, treeCard } from './tree.js';

const REFRESH_MSEC = 30_000;
const TYPING_MSEC = 150;

const main = document.querySelector('main');
const search = document.getElementById('search');
const trouble = document.getElementById('trouble');

async function groupsView(route, pool) {
	if (route.search)
		return searchCards(route);

	const path = route.group ? (await ask('group', { group: route.group })).path : [];
	const [tree, { standing, chart, users, holds }] =
		await Promise.all([treeCard(route, pool, path), groupCards(route, pool, path)]);
	const short = hasShortTree(pool);

	return h(`div.columns.${route.group ? 'chosen' : ''}`,
		h('div', tree, short && users), h('div', standing, chart, !short && users, holds));
}

const VIEWS = new Map([
	['groups', { build: groupsView, title: 'Groups', prompt: 'Find a group or user' }],
	['holds', { build: holdsView, title: 'Holds', prompt: 'Find a user, node or job' }],
	['nodes', { build: nodesView, title: 'Nodes', prompt: 'Find a node' }],
]);

function drawHeader(route, view) {
	document.title = `${route.group ?? view.title} · cgquota`;
	for (const link of document.querySelectorAll('nav a'))
		link.ariaCurrent = VIEWS.get(link.dataset.view) === view ? 'page' : null;
	search.placeholder = view.prompt;
}

function explainBadRequest(error) {
	if (!(error instanceof BadRequest))
		throw error;
	return card('Nothing to show', null, empty(error.message, h('a', { href: '#' }, 'Go to the groups')));
}

// The element that had the focus gets it back. It is found by its key, or else by its address.
function replaceKeepingFocus(content) {
	const keyOf = element => element.dataset.key ?? element.href;
	const key = main.contains(document.activeElement) && keyOf(document.activeElement);

	main.replaceChildren(...h('div', content).children);
	if (key)
		[...main.querySelectorAll('a, [data-key]')].find(element => keyOf(element) === key)?.focus({ preventScroll: true });
}

let latestDrawing = 0;

async function draw() {
	const drawing = ++latestDrawing, route = currentRoute();
	const view = VIEWS.get(route.view) ?? VIEWS.get('groups');

	drawHeader(route, view);
	main.ariaBusy = 'true';
	try {
		const pool = await ask('pool');
		const content = await view.build(route, pool).catch(explainBadRequest);

		if (drawing !== latestDrawing)
			return;
		replaceKeepingFocus([notices(pool), tiles(pool), content]);
		document.querySelector('footer').textContent =
			`As of ${new Date(1000 * pool.now).toLocaleTimeString()} · days are in UTC · cgquota ${pool.version}`;
		trouble.hidden = true;
	} catch (error) {
		if (drawing !== latestDrawing)
			return;
		clearCache();
		trouble.replaceChildren(h('strong', error.message),
			main.querySelector('.tiles') ? ' What is shown is out of date. ' : ' ',
			h('button', { click: refresh }, 'Try again'));
		trouble.hidden = false;
	}
	main.ariaBusy = 'false';
}

function refresh() {
	clearCache();
	draw();
}

// A refresh would clear selected text, or the day that was picked with the arrow keys.
function refreshIfIdle() {
	const reading = getSelection().type === 'Range' || main.querySelector(':focus-visible > .picked');

	if (!document.hidden && main.ariaBusy === 'false' && !reading)
		refresh();
}

let lastGroup;

async function onNavigation() {
	const route = currentRoute();

	search.value = route.search ?? '';
	await draw();
	// The chosen group's card may be far above the click that chose it.
	if (route.group !== lastGroup)
		main.querySelector('.card:has(.figures)')?.scrollIntoView({ block: 'nearest' });
	lastGroup = route.group;
}

let typing;

function searchNow() {
	clearTimeout(typing);
	history.replaceState(null, '', linkWith({ search: search.value.trim() }));
	return draw();
}

search.addEventListener('input', () => {
	clearTimeout(typing);
	typing = setTimeout(searchNow, TYPING_MSEC);
});
search.addEventListener('keydown', async event => {
	if (event.key === 'Enter' || event.key === 'ArrowDown') {
		event.preventDefault();
		await searchNow();
		main.querySelector('tbody a, li a')?.focus();
	}
});
addEventListener('keydown', event => {
	if (event.key === '/' && event.target !== search) {
		event.preventDefault();
		search.focus();
	}
});
addEventListener('hashchange', onNavigation);
addEventListener('redraw', draw);
document.addEventListener('visibilitychange', refreshIfIdle);
setInterval(refreshIfIdle, REFRESH_MSEC);
onNavigation();
