version: "2"
run:
  build-tags: [cross, conda, apps]
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # A bufio.Writer keeps its first error, and Flush returns it.
      exclude-functions: [(*bufio.Writer).WriteString]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
