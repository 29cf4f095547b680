version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    errcheck:
      # Removing a temporary file that is already gone is no fault.
      exclude-functions: [os.Remove, os.RemoveAll]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
