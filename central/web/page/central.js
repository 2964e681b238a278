// Fetches data from central. Answers are cached until the next refresh, so that a click fetches only what is
// new on the screen.
import { toQuery } from './route.js';

const TIMEOUT_MSEC = 60_000;
const answers = new Map();

// The request was wrong, so a retry will not help.
export class BadRequest extends Error {}

async function fetchAnswer(address) {
	const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MSEC) }).catch(() => {
		throw new Error('Central does not answer.');
	});
	if (response.ok)
		return response.json();

	// Central sends its errors as plain text. Anything else comes from a proxy.
	const ours = response.headers.get('Content-Type')?.startsWith('text/plain');
	const cause = ours ? await response.text() : `The server answered ${response.status}.`;
	throw response.status === 400 ? new BadRequest(cause) : new Error(cause);
}

export function ask(what, parameters = {}) {
	const address = `page/${what}?${toQuery(parameters)}`;

	if (!answers.has(address))
		answers.set(address, fetchAnswer(address));
	return answers.get(address);
}

export function clearCache() {
	answers.clear();
}
