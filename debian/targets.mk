# `make deb` leaves the Debian packages in $(BUILD)/deb. It installs what it lacks.

DEB_VERSION ?= $(VERSION)
DEB_BUILD_OPTIONS ?= noautodbgsym
DEB_SOURCE = $(BUILD)/deb/source

# In a copy, since dpkg-buildpackage cleans the tree that it is in and writes to the folder above.
deb:
	@tests/packages/install build deb
	rm -rf $(BUILD)/deb
	mkdir -p $(DEB_SOURCE)
	tar --exclude=./build --exclude=./$(BUILD) --exclude=./.git -cf - . | tar -C $(DEB_SOURCE) -xf -
	sed -i '1s/(.*)/($(DEB_VERSION))/' $(DEB_SOURCE)/debian/changelog
	env -C $(DEB_SOURCE) -u MAKEFLAGS -u BUILD DEB_BUILD_OPTIONS='$(DEB_BUILD_OPTIONS)' \
		dpkg-buildpackage --build=binary --no-sign
	rm -rf $(DEB_SOURCE)

.PHONY: deb
