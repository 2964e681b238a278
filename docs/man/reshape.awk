# Usage, in docs/: LC_ALL=C awk -v page=cgquota.1 -f man/reshape.awk man/pages
# Prints the Markdown of one man page. The docs are written for a wide screen with links, and a man page has
# neither. So a table becomes a list of definitions, a link names the man page that has its target, and
# pictures are left out.

BEGIN {
	# A terminal has 80 columns, and man indents an example by 7.
	EXAMPLE_WIDTH = 73
}

!/^#/ {
	count = split($2, parts, ",")
	for (i = 1; i <= count; i++) {
		page_of[parts[i]] = $1
		sub(/#.*/, "", parts[i])
		if (!(parts[i] in page_of))
			page_of[parts[i]] = $1
	}
	pages[++page_count] = $1
	if ($1 == page) {
		source_count = split($2, sources, ",")
		$1 = $2 = ""
		summary = trim($0)
	}
}

END {
	print "# NAME\n\n" substr(page, 1, length(page) - 2) " - " summary
	for (i = 1; i <= source_count; i++)
		copy(sources[i])

	print "\n# SEE ALSO\n"
	for (i = 1; i <= page_count; i++)
		if (pages[i] != page)
			others = others (others ? ",\n" : "") reference(pages[i])
	print others
}

function trim(text) {
	gsub(/^ +| +$/, "", text)
	return text
}

function reference(name) {
	return "**" substr(name, 1, length(name) - 2) "**(" substr(name, length(name)) ")"
}

function anchor_of(heading) {
	sub(/^#+ /, "", heading)
	gsub(/[^-_ A-Za-z0-9]/, "", heading)
	gsub(/ /, "-", heading)
	return tolower(heading)
}

function where_is(target,    file) {
	sub(/^#/, current_file "#", target)
	file = target
	sub(/#.*/, "", file)
	target = target in page_of ? page_of[target] : file in page_of ? page_of[file] : ""
	return target == page || file !~ /\.md$/ ? "" : " (in " (target ? reference(target) : "*" file "*") ")"
}

function without_links(text,    done, link) {
	while (match(text, /\[[^][]*\]\([^)]*\)/)) {
		done = done substr(text, 1, RSTART - 1)
		split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(/)
		text = substr(text, RSTART + RLENGTH)
		done = done link[1] where_is(link[2])
	}
	return done text
}

# A heading is printed only with the first line of its section, so that an empty section is left out.
function take_heading(line) {
	if (!started++)
		heading_due = "# DESCRIPTION"
	else if (sub(/^##? /, "", line))
		heading_due = "# " toupper(line)
	else
		emit(substr(line, 2))
}

function emit(line) {
	if (heading_due && line != "") {
		print "\n" heading_due "\n"
		heading_due = ""
	}
	print line
}

# Turns a table's row into a definition. The first cell with text is the term. A "Section" cell is put in
# front of that term. The cell that explains the term comes next. Each other cell follows with its column's
# heading. The first column's heading is kept only if it has code in it, such as `STATE`.
function take_row(line,    cells, count, i, cell, term, meaning, details) {
	gsub(/\\\|/, "\001", line)
	count = split(line, cells, "|") - 1
	for (i = 2; i <= count; i++) {
		cell = trim(cells[i])
		gsub(/\001/, "|", cell)
		if (row == 1)
			column[i] = cell
		else if (row == 2 || cell == "")
			continue
		else if (column[i] == "Section")
			section = cell " "
		else if (term == "")
			term = (column[2] == "Section" ? section : "") cell
		else if (column[i] ~ /^(Does|Holds?|Is|Meaning|Shows)$/ || count == 3 && column[i] == "For")
			meaning = "  \n" cell
		else
			details = details "  \n*" column[i] ":* " cell
	}
	if (row == 1 && column[2] ~ /`/)
		emit(column[2] ":")
	if (row > 2)
		emit("\n" term "\n: " substr(meaning details, 4))
}

# Returns the first `count` characters of UTF-8 text. Some awks count only bytes.
function start_of(text, count,    bytes) {
	while (count-- > 0 && match(substr(text, bytes + 1), /^.[\200-\277]*/))
		bytes += RLENGTH
	return substr(text, 1, bytes)
}

# Cuts a wide line of output, and folds a wide command before one of its options.
function narrowed(line) {
	if (start_of(line, EXAMPLE_WIDTH) == line)
		return line
	if (fence ~ /^```(console|text)$/ && line !~ /^[$>] /)
		return start_of(line, EXAMPLE_WIDTH - 3) "..."
	if (fence == "```sh" && match(substr(line, 1, EXAMPLE_WIDTH), /^[^#'"]+ [^#'"]*[^ ] --/))
		return substr(line, 1, RLENGTH - 2) "\\\n" narrowed("    " substr(line, RLENGTH - 1))
	return line
}

# If the page starts with a code block that names no language, that block is the synopsis.
function take_code(line) {
	if (line == "```" && heading_due == "# DESCRIPTION") {
		heading_due = "# SYNOPSIS"
		in_synopsis = 1
	}
	emit(narrowed(line))
	if (line !~ /^```/)
		return
	fence = fence ? "" : line
	if (!fence && in_synopsis) {
		heading_due = "# DESCRIPTION"
		in_synopsis = 0
	}
}

# `source` is FILE for a whole file, or FILE#ANCHOR for one of its ## sections.
function copy(source,    part, line, wanted, found) {
	split(source, part, "#")
	current_file = part[1]
	wanted = part[2] == ""
	while ((getline line <current_file) > 0) {
		if (!fence && line ~ /^##? / && part[2] != "")
			wanted = line ~ /^##/ && anchor_of(line) == part[2]
		if (!wanted)
			continue

		found = 1
		row = line ~ /^\|/ ? row + 1 : 0
		if (fence || line ~ /^```/)
			take_code(line)
		else if (line ~ /^#+ /)
			take_heading(line)
		else if (row)
			take_row(without_links(line))
		else if (line !~ /^!\[/)
			emit(without_links(line))
	}
	close(current_file)
	if (!found) {
		print "docs/man/pages: there is no " source >"/dev/stderr"
		exit 1
	}
}
