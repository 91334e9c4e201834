# markdownlint's default rules, but for these.
line-length:
  line_length: 120
  code_blocks: false
  tables: false
no-duplicate-heading:
  siblings_only: true
no-emphasis-as-heading: false
