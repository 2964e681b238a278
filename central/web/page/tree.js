// Draws the group tree and the results of a search. The tree is fetched one open branch at a time.
import { ask } from './central.js';
import { count, counted, percent, ranks } from './format.js';
import { usersTable } from './group.js';
import { askPage, badge, card, empty, gauge, h, pager, table } from './parts.js';
import { linkToGroup, linkWith, redraw } from './route.js';

// A short tree starts with its top level open.
export const hasShortTree = pool => pool.groups <= 30;

// What the reader has opened or closed, by name.
const opened = new Map();

// The group that the tree last opened itself for. It does so only once, so that the reader can close it again.
let revealed;

function groupRow(group, label, depth, toggle, chosen) {
	return h('tr', { 'aria-current': chosen && 'true' },
		h('th', { scope: 'row' }, h('div.branch', { style: { paddingLeft: `${1.1 * depth}em` } },
			toggle,
			h('span',
				h('a', { href: linkToGroup(group.name), title: group.name, 'data-key': `group ${group.name}` }, label),
				group.capped_by === group.name && [' ', badge('warn', 'capped')]))),
		h('td.number', ranks(group)),
		h('td.number.wide', percent(group.pool_share)),
		h('td.number.wide', percent(group.usage_share)),
		h('td', gauge(group)),
		h('td.number.wide', count(group.running_cores)));
}

function toggleFor(group, open) {
	return group.descendants === 0 ? h('span.toggle') : h('button.toggle', {
		'aria-expanded': String(open),
		'aria-label': `Subgroups of ${group.name}`,
		'data-key': `toggle ${group.name}`,
		click() {
			opened.set(group.name, !open);
			redraw();
		},
	});
}

async function branchRows(parent, depth, tree) {
	const { order, toReveal } = tree;
	const around = toReveal[depth - 1] === parent ? toReveal[depth] : undefined;
	const part = await askPage(`groups ${parent} ${order}`,
		offset => ask('groups', { group: parent, order, offset, around }));
	const rows = await Promise.all(part.rows.map(async group => {
		const open = group.descendants > 0 && (opened.get(group.name) ?? (tree.short && depth === 0));

		return [
			groupRow(group, group.name.split('.').at(-1), depth, toggleFor(group, open), group.name === tree.chosen),
			open && await branchRows(group.name, depth + 1, tree),
		];
	}));
	const more = pager(part);

	return [more && h('tr', h('td', { colspan: 6, style: { paddingLeft: `${2.6 + 1.1 * depth}em` } }, more)), rows];
}

// Up and down go from group to group. Right and left open and close one.
function onKey(event) {
	const row = event.target.closest('tr');
	const links = [...event.currentTarget.querySelectorAll('.branch a')];
	const at = links.indexOf(row.querySelector('.branch a'));
	const action = {
		ArrowDown: () => links[at + 1]?.focus(),
		ArrowUp: () => links[at - 1]?.focus(),
		ArrowRight: () => row.querySelector('[aria-expanded=false]')?.click(),
		ArrowLeft: () => row.querySelector('[aria-expanded=true]')?.click(),
	}[event.key];

	if (action && at >= 0 && !event.altKey && !event.metaKey) {
		event.preventDefault();
		action();
	}
}

function groupsTable(route, rows) {
	const by = (order, text) => h('a', {
		href: linkWith({ order }),
		title: `Order by ${text.toLowerCase()}`,
		'aria-current': route.order === order && 'true',
		'data-key': `order ${text}`,
	}, text);
	const element = table([
		['th.name', by('name', 'Group')], ['th.number', by(undefined, 'Rank')], ['th.number.wide', 'Share'],
		['th.number.wide', by('use', 'Use')], ['th', 'Use against share'], ['th.number.wide', 'Cores'],
	], rows);

	element.classList.add('tree');
	element.addEventListener('keydown', onKey);
	return element;
}

// `path` leads from the top to the chosen group, and is empty without one.
export async function treeCard(route, pool, path) {
	const names = path.map(group => group.name);
	const wanted = `${names.at(-1)} ${route.order}`;
	const toReveal = revealed === wanted ? [] : names;

	for (const name of toReveal.slice(0, -1))
		opened.set(name, true);
	const rows = await branchRows(undefined, 0,
		{ order: route.order, chosen: names.at(-1), toReveal, short: hasShortTree(pool) });
	revealed = wanted;

	return card('Groups', h('span.aside', 'Rank 1 goes first'), groupsTable(route, rows),
		pool.groups === 0 && empty('The policy declares no groups',
			'Add a ', h('code', '[Group NAME]'), ' section, or start from ', h('code', 'cgquota import htcondor'), '.'));
}

export async function searchCards(route) {
	const { search, order } = route;
	const [groups, users] = await Promise.all([
		askPage(`found groups ${search} ${order}`, offset => ask('groups', { search, order, offset })),
		askPage(`found users ${search}`, offset => ask('users', { search, offset })),
	]);

	if (groups.total + users.total === 0)
		return card('Search', null, empty(`No group or user matches “${search}”`, 'A user is listed after a first charge.'));
	return [
		groups.total > 0 && card(counted(groups.total, 'group'), null,
			groupsTable(route, groups.rows.map(group => groupRow(group, group.name, 0))), pager(groups)),
		users.total > 0 && card(counted(users.total, 'user'), null, usersTable(users.rows, true), pager(users)),
	];
}
