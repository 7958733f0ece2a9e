# Read by nfpm in the folder of one built target.
name: clinfo-go
arch: ${ARCHITECTURE}
version: ${VERSION}
section: utils
maintainer: The clinfo authors
homepage: https://github.com/clinfo/clinfo
license: MIT
description: |
  OpenCL inspector that survives bad drivers and reads reports back
  It prints every OpenCL platform and device with all their properties, says why
  a device is missing, and compares reports.
  It replaces the distribution's clinfo, but its default layout differs: it is
  that of AMD's classic clinfo. Scripts that pass no layout flag need
  CLINFO_FORMAT=human.
conflicts: [clinfo]
provides: [clinfo]
contents:
  - {src: clinfo, dst: /usr/bin/clinfo}
  - {src: clinfo.1, dst: /usr/share/man/man1/clinfo.1}
  - {src: completions/clinfo.bash, dst: /usr/share/bash-completion/completions/clinfo}
  - {src: completions/clinfo.fish, dst: /usr/share/fish/vendor_completions.d/clinfo.fish}
  - {src: completions/_clinfo, dst: /usr/share/zsh/vendor-completions/_clinfo, packager: deb}
  - {src: completions/_clinfo, dst: /usr/share/zsh/site-functions/_clinfo, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/clinfo-go/copyright}
  - {src: README.md, dst: /usr/share/doc/clinfo-go/README.md}
  - {src: docs, dst: /usr/share/doc/clinfo-go/docs, type: tree}
overrides:
  deb: {replaces: [clinfo], depends: [libc6], recommends: [ocl-icd-libopencl1 | libopencl1]}
  rpm: {depends: [glibc], recommends: [ocl-icd]}
