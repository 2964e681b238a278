// Draws the cards beside the tree, for one group or for the whole pool.
import { ask } from './central.js';
import { chart } from './chart.js';
import { amount, count, duration, percent, ranks, times } from './format.js';
import { askPage, card, choices, gauge, groupLink, h, toneOf, pager, table } from './parts.js';
import { linkTo, linkToGroup, linkWith } from './route.js';
import { holdsList } from './pool.js';

const USERS_SHOWN = 8;
const HOLDS_SHOWN = 5;

export function usersTable(users, withGroups) {
	return table([['th.name', 'User'], ['th.number', 'Rank'], ['th', 'Use against share'], ['th.number.wide', 'Cores']],
		users.map(user => h('tr',
			h('th', { scope: 'row' }, h('bdi', user.user),
				user.factor !== 1 && h('span.aside', ` factor ${user.factor}`),
				h('small', withGroups && [groupLink(user.group), ': '], user.reason)),
			h('td.number', count(user.rank)),
			h('td', gauge(user)),
			h('td.number.wide', count(user.running_cores)))));
}

function figure(label, value, tone = '') {
	return h('div', h('dt', label), h(`dd.${tone}`, value));
}

// The tree is ranked from the top down, so a group's rank depends on the rank of each ancestor.
function reasons(path, pool) {
	const group = path.at(-1);
	const halfLife = pool.half_life_seconds;

	return h('div.why',
		h('h3', `Why it ranks ${ranks(group)} of ${count(pool.groups + 1)}`),
		h('ol', path.map(step => h(`li.${toneOf(step)}`, h('strong', step.name), ' ', step.reason))),
		group.capped_by && h('p.notice.warn', groupLink(group.capped_by),
			' has filled its quota and accepts no surplus, whatever its rank.'),
		h('p.aside', `Its charge is ${amount(group.decayed_core_seconds / 3600)} core-hours, or ${percent(group.usage_share)} of all. `,
			halfLife === null ? 'Charges never fade.' : `Charges halve every ${duration(halfLife)}.`));
}

function groupCard(path, pool) {
	const group = path.at(-1);
	const title = path.map((step, i) => {
		const label = step.name.split('.').at(-1);

		return i < path.length - 1 ? [h('a', { href: linkToGroup(step.name) }, label), '.'] : label;
	});

	return card(title, h('a.aside', { href: linkToGroup() }, 'Show the whole pool'),
		h('dl.figures',
			figure('Share', percent(group.pool_share)),
			figure('Use', percent(group.usage_share)),
			figure('Standing', group.standing === null ? 'no share' : times(group.standing), toneOf(group)),
			figure('Cores now', count(group.running_cores))),
		reasons(path, pool));
}

// `path` is empty for the whole pool.
export async function groupCards(route, pool, path) {
	const group = path.at(-1)?.name, days = route.days ?? '30';
	const [timeline, users, holds] = await Promise.all([
		ask('timeline', { group, days }),
		askPage(`users ${group}`, offset => ask('users', { group, offset, limit: USERS_SHOWN })),
		ask('holds', { group, limit: HOLDS_SHOWN }),
	]);
	const periods = ['7', '30', '90'].map(number => [`${number} d`, linkWith({ days: number }), number === days]);

	return {
		standing: group && groupCard(path, pool),
		chart: card('Cores charged', choices('Period', periods), chart(timeline, path.at(-1))),
		users: users.total > 0 && card(group ? `Users of ${group}` : 'Users', h('span.aside', 'The most charged first'),
			usersTable(users.rows, !group || path.at(-1).descendants > 0), pager(users)),
		holds: holds.total > 0 && card('Recent holds',
			h('a.aside', { href: linkTo({ view: 'holds', group }) }, `Show all ${count(holds.total)}`),
			holdsList(holds.rows, pool)),
	};
}
