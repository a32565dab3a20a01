version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, revive, unconvert, usetesting, wastedassign]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    staticcheck:
      # Messages may start with a proper noun, such as a format's name.
      checks: [all, -ST1005, -QF1001, -QF1008]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Only io.EOF itself is a clean end: one that is wrapped is a failure.
      - linters: [errorlint]
        source: '[=!]= io\.EOF\b'
formatters:
  enable: [gofmt]
