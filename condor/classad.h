/* Text for HTCondor's ClassAd language. */
#pragma once

/* A string literal that holds `text` and can be nothing else. The caller frees it. */
char *classad_quote(const char *text);
