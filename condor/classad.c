#include "condor/classad.h"

#include "common/memory.h"
#include "common/text.h"

char *classad_quote(const char *text)
{
	char *literal = string_format("\"%s\"", text);

	/* Backslashes and quotes are replaced, not escaped: HTCondor has two syntaxes for escapes,
	 * and which one it applies depends on where the text comes from. */
	text_make_printable(literal);
	for (size_t i = 1; literal[i + 1]; i++)
		if (literal[i] == '"' || literal[i] == '\\')
			literal[i] = literal[i] == '"' ? '\'' : '/';
	return literal;
}
