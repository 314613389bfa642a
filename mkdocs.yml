site_name: Fogline
site_dir: build/site
use_directory_urls: false  # so that it can be read without a server
strict: true
hooks: [docs/site/hooks.py]

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the network.
  navigation_depth: 2
extra_css: [docs/site/style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.highlight: {noclasses: true, pygments_style: friendly}
  - toc: {permalink: "#"}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/typing]
          options:
            show_root_heading: true
            show_root_full_path: true
            show_source: false
            show_bases: false
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, returns_multiple_items: false}
            filters: ["!^_"]

nav:
  - README.md
  - docs/installing.md
  - Tutorials:
      - docs/tutorials/train.md
      - docs/tutorials/compare.md
      - docs/tutorials/explore.md
  - How to:
      - docs/interfaces.md
      - docs/scenario-files.md
      - docs/mods.md
      - docs/tasks.md
      - docs/radio.md
      - docs/training.md
      - docs/algorithms.md
      - docs/ray.md
      - docs/policies.md
      - docs/bots.md
      - docs/phantoms.md
      - docs/evaluation.md
      - docs/studies.md
      - docs/benchmark.md
      - docs/replays.md
      - docs/laboratory.md
      - docs/exports.md
  - Reference:
      - docs/glossary.md
      - docs/scenarios.md
      - docs/rules.md
      - docs/observations.md
      - docs/baselines.md
      - docs/results.md
      - docs/speed.md
      - docs/architecture.md
  - API:
      - docs/reference/commands.md
      - docs/reference/environments.md
      - docs/reference/state.md
      - docs/reference/observations.md
      - docs/reference/games.md
      - docs/reference/policies.md
      - docs/reference/replays.md
      - docs/reference/bots.md
      - docs/reference/phantoms.md
      - docs/reference/training.md
      - docs/reference/evaluation.md
  - Notebooks: []  # filled in by the hooks
  - CHANGELOG.md
  - CONTRIBUTING.md
