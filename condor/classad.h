/* Quotes text for HTCondor's ClassAd language. */
#pragma once

/* Returns `text` as a string literal that it cannot break out of. The caller frees it. */
char *classad_quote(const char *text);
