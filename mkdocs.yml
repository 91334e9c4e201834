# The manual as a site: `./dev docs`. Its pages and navigation come from scripts/site/hooks.py.
site_name: galpi
site_dir: build/site
dev_addr: 127.0.0.1:8000
use_directory_urls: false
watch: [README.md, CHANGELOG.md]
hooks: [scripts/site/hooks.py]

theme:
  name: material
  custom_dir: scripts/site/theme
  font: false # The fonts would come from another host.
  features: [navigation.sections, navigation.top]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Dark colours}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Light colours}
extra_css: [manual.css]

plugins:
  - search:
      # At C++'s punctuation too, but not at an underscore.
      separator: '[\s\-,.:;!=&*|/<>(){}\[\]"]+'

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
