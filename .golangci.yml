version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Files that were only read, and temporary folders.
        - (*os.File).Close
        - os.RemoveAll
  exclusions:
    rules:
      # Tables are written to memory, and Flush reports any error.
      - linters: [errcheck]
        source: 'fmt\.Fprint\w*\(table,'
formatters:
  enable:
    - gofmt
