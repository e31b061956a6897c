version: "2"
run:
  build-tags: [harnesses]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: error-strings
        - name: var-naming
        - name: redefines-builtin-id
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
