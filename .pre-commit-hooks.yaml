- id: gcontext-ls
  name: gcontext-ls
  description: Check scripts, manifests and commands, and look for hardcoded and printed secrets.
  entry: gcontext-ls check --skip-binary
  language: python
  types: [text]
  require_serial: true
