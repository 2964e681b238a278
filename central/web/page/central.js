// Asks central. Answers are remembered until the next refresh, so that a click fetches only what is
// new on the screen.
import { toQuery } from './place.js';

const PATIENCE_MSEC = 60_000;
const answers = new Map();

// The question was wrong, and asking again will not help.
export class Refusal extends Error {}

async function fetchAnswer(address) {
	const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MSEC) }).catch(() => {
		throw new Error('Central does not answer.');
	});
	if (response.ok)
		return response.json();

	// A proxy's failure comes as a page of its own.
	const ours = response.headers.get('Content-Type')?.startsWith('text/plain');
	const cause = ours ? await response.text() : `The server answered ${response.status}.`;
	throw response.status === 400 ? new Refusal(cause) : new Error(cause);
}

export function ask(what, parameters = {}) {
	const address = `page/${what}?${toQuery(parameters)}`;

	if (!answers.has(address))
		answers.set(address, fetchAnswer(address));
	return answers.get(address);
}

export function forgetAnswers() {
	answers.clear();
}
