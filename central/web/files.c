#include "central/web/files.h"

#include "common/memory.h"
#include "common/text.h"

/* The assembler reads the file, because C has no #embed before C23. */
#define EMBED(name, file)                                                                          \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name                                   \
		": .incbin \"central/web/page/" file "\"\n"                                        \
		".byte 0\n.popsection");                                                           \
	extern const char name[]

EMBED(index_html, "index.html");
EMBED(icon_svg, "icon.svg");
EMBED(page_css, "page.css");
EMBED(main_js, "main.js");
EMBED(central_js, "central.js");
EMBED(chart_js, "chart.js");
EMBED(format_js, "format.js");
EMBED(group_js, "group.js");
EMBED(parts_js, "parts.js");
EMBED(pool_js, "pool.js");
EMBED(route_js, "route.js");
EMBED(tree_js, "tree.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const WebFile files[] = {
	{ "/", "text/html; charset=utf-8", index_html },
	{ "/icon.svg", "image/svg+xml", icon_svg },
	{ "/page.css", "text/css; charset=utf-8", page_css },
	{ "/main.js", SCRIPT, main_js },
	{ "/central.js", SCRIPT, central_js },
	{ "/chart.js", SCRIPT, chart_js },
	{ "/format.js", SCRIPT, format_js },
	{ "/group.js", SCRIPT, group_js },
	{ "/parts.js", SCRIPT, parts_js },
	{ "/pool.js", SCRIPT, pool_js },
	{ "/route.js", SCRIPT, route_js },
	{ "/tree.js", SCRIPT, tree_js },
};

const WebFile *web_file_find(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (text_equal(files[i].path, path))
			return &files[i];
	return NULL;
}
