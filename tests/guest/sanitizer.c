/* Linked into sanitized daemons, since the keeper gets no environment. The search for leaks needs
 * ptrace, which the units forbid; the tests of central run it outside any unit. */

const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}
