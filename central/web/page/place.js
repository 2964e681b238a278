// Where the reader is. All of it is in the address, so a link or the back button restores it.

export function toQuery(parameters) {
	return new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
}

export function currentPlace() {
	return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(place) {
	return `#${toQuery(place)}`;
}

export function linkWith(changes) {
	return linkTo({ ...currentPlace(), ...changes });
}

export function linkToGroup(group) {
	const { order, days } = currentPlace();

	return linkTo({ group, order, days });
}

// For a change too small to be worth an address, such as opening a group.
export function redraw() {
	dispatchEvent(new Event('redraw'));
}
