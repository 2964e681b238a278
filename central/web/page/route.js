// The route says what the page shows. It is all in the address, so a link or the back button restores it.

export function toQuery(parameters) {
	return new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
}

export function currentRoute() {
	return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(route) {
	return `#${toQuery(route)}`;
}

export function linkWith(changes) {
	return linkTo({ ...currentRoute(), ...changes });
}

export function linkToGroup(group) {
	const { order, days } = currentRoute();

	return linkTo({ group, order, days });
}

// For a change too small to be worth an address, such as opening a group.
export function redraw() {
	dispatchEvent(new Event('redraw'));
}
