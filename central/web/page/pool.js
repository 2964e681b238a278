// Draws the pool as a whole: its figures, its warnings, its holds and its nodes.
import { ask } from './central.js';
import { count, counted, duration, percent } from './format.js';
import { askPage, badge, card, choices, empty, groupLink, h, pager, table } from './parts.js';
import { linkTo, linkWith } from './route.js';

const CAUSES = { runtime_limit: 'runtime limit', cpu_limit: 'CPU limit', killed: 'killed', refused: 'refused' };
const STATE_TONES = { silent: 'bad', troubled: 'bad', 'other policy': 'warn', ok: 'good' };

const countNodes = pool => Object.values(pool.nodes).reduce((a, b) => a + b);

function countHolds(pool, observed) {
	return pool.holds.reduce((total, row) => total + (row.observed === observed ? row.last_day : 0), 0);
}

function tile(label, value, detail, href) {
	return h(href ? 'a.tile' : 'div.tile', { href }, h('span.label', label), h('span.value', value), h('span.detail', detail));
}

export function tiles(pool) {
	const nodes = countNodes(pool), unwell = nodes - pool.nodes.ok;
	const busy = pool.cores > 0 ? pool.running_cores / pool.cores : 0;
	const observed = countHolds(pool, 1);

	return h('div.tiles',
		tile('Cores in use', [count(pool.running_cores), h('small', ` of ${count(pool.cores)}`)],
			[h('span.meter', h('i', { style: { width: `${100 * Math.min(busy, 1)}%` } })), percent(busy)]),
		tile('Running jobs', count(pool.jobs), 'on nodes that report'),
		tile('Nodes', count(nodes),
			nodes === 0 ? 'none has reported yet' : unwell > 0 ? badge('bad', `${count(unwell)} unwell`) : badge('good', 'all well'),
			linkTo({ view: 'nodes' })),
		tile('Holds in 24 hours', count(countHolds(pool, 0)),
			observed > 0 ? `and ${count(observed)} only observed` : 'stopped or refused', linkTo({ view: 'holds' })));
}

export function notices({ policy_error, feed }) {
	const notice = (title, text) => h('p.notice.warn', h('strong', title), ' ', text);

	return [
		policy_error && notice('Central keeps its last good policy.', policy_error),
		feed?.state === 'stopped' &&
			notice('The negotiator is not being fed.', `${feed.holder} stopped ${duration(feed.age_seconds)} ago.`),
		feed?.state === 'feeding' && feed.trouble !== '' && notice('The negotiator’s feed has trouble.', feed.trouble),
	];
}

export function holdsList(holds, pool) {
	return h('ul.holds', holds.map(hold => {
		const ended = new Date(1000 * hold.ended);

		return h('li',
			h('span.who', h('strong', h('bdi', hold.user)), ' in ', groupLink(hold.group),
				h('span.aside', ` job ${hold.scheduler_job || hold.id} on ${hold.node}`)),
			badge(hold.observed ? 'none' : 'warn', `${CAUSES[hold.cause]}${hold.observed ? ', observed' : ''}`),
			h('time.aside', { datetime: ended.toISOString(), title: ended.toLocaleString() },
				`${duration(pool.now - hold.ended)} ago`),
			h('small', hold.reason));
	}));
}

export async function holdsView({ group, search }, pool) {
	const holds = await askPage(`holds ${group} ${search}`, offset => ask('holds', { group, search, offset }));
	const nothing = search
		? empty(`No recent hold matches “${search}”`, 'The search looks at users, groups, nodes and jobs.')
		: empty('No job has been held', 'A job that is stopped at a limit, killed or refused shows here with the reason.');

	return card(group ? ['Recent holds in ', groupLink(group)] : 'Recent holds',
		group && h('a.aside', { href: linkWith({ group: null }) }, 'Show all groups'),
		holds.total > 0 ? holdsList(holds.rows, pool) : nothing, pager(holds));
}

function nodeRow(node) {
	const remarks = [
		node.trouble,
		node.policy_differs && 'Its policy is not central’s.',
		node.set_aside > 0 && `${counted(node.set_aside, 'record')} set aside.`,
	];

	return h('tr',
		h('th', { scope: 'row' }, h('bdi', node.name), h('small', remarks.filter(Boolean).join(' '))),
		h('td', badge(STATE_TONES[node.state], node.state)),
		h('td.number', `${duration(node.report_age_seconds)} ago`),
		h('td.number.wide', count(node.cores)),
		h('td.number.wide', count(node.jobs)),
		h('td.number.wide', node.stray_seconds > 0 ? duration(node.stray_seconds) : '–'),
		h('td.number.wide', node.version));
}

export async function nodesView({ state, search }, pool) {
	if (countNodes(pool) === 0)
		return card('Nodes', null, empty('No node has reported yet',
			'Start ', h('code', 'cgquotad'), ' on one. If it does not show here, run ', h('code', 'cgquota doctor'), ' there.'));

	const nodes = await askPage(`nodes ${state} ${search}`, offset => ask('nodes', { state, search, offset }));
	const states = Object.entries(pool.nodes).filter(([name, number]) => number > 0 || name === state)
		.map(([name, number]) => [`${count(number)} ${name}`, linkWith({ state: name }), name === state]);

	return card('Nodes', choices('State', [['all', linkWith({ state: null }), !state], ...states]),
		nodes.total === 0 ? empty('No node matches', 'The search looks at names and troubles.') : table([
			['th.name', 'Node'], ['th', 'State'], ['th.number', 'Last report'], ['th.number.wide', 'Cores'],
			['th.number.wide', 'Jobs'], ['th.number.wide', 'Stray CPU'], ['th.number.wide', 'Version'],
		], nodes.rows.map(nodeRow)),
		pager(nodes));
}
