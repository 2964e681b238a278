# The man pages, made from the Markdown in this folder as docs/man/pages says, and bash's completion.

MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
MAN_PAGES := $(addprefix $(BUILD)/man/,$(shell sed '/^\#/d; s/ .*//' docs/man/pages))

all man: $(MAN_PAGES)
install: install-man install-completion

# A terminal has no font for code, so that is bold. Hyphens and quotes must survive being pasted.
$(MAN_PAGES): $(BUILD)/man/%: $(wildcard docs/*.md docs/man/*) docs/targets.mk $(BUILD)/flags
	@mkdir -p $(@D)
	cd docs && LC_ALL=C awk -v page=$* -f man/reshape.awk man/pages >$(abspath $@).md
	lowdown -tman --out-no-smarty --parse-no-super --parse-no-autolink --parse-no-metadata \
		-o $@.body $@.md
	printf '%s\n' '.\" -*- coding: utf-8 -*-' \
		'.TH $(shell echo $(basename $*) | tr a-z A-Z) $(subst .,,$(suffix $*)) "" "cgquota $(VERSION)"' \
		'.nr HY 0' '.ds AD l' .nh '.ad l' >$@
	sed -E -e 's/\\f(C|\(C[RBI])/\\fB/g' -e '/^\./!s/-/\\-/g' -e "/^\./!s/'/\\\\(aq/g" $@.body >>$@
	@rm $@.md $@.body

install-man: $(MAN_PAGES)
	for page in $^; do install -D -m 644 -t $(DESTDIR)$(MANDIR)/man$${page##*.} $$page || exit; done

install-completion:
	install -D -m 644 units/completion.bash $(DESTDIR)$(COMPLETIONDIR)/cgquota
	for name in $(notdir $(DAEMONS)); do ln -sf cgquota $(DESTDIR)$(COMPLETIONDIR)/$$name || exit; done

.PHONY: man install-man install-completion
