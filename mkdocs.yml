site_name: povcard
site_description: Turn a household survey into a poverty scorecard, a field form and a beneficiary list.
use_directory_urls: false  # so that the built site also opens from a folder
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [style.css]

# The site loads nothing from other hosts. Web fonts, `repo_url` and the offline plugin all would.
theme:
  name: material
  font: false
  icon:
    logo: material/clipboard-check-outline
  palette:
    primary: custom
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - attr_list
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 2

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            # A Pydantic model takes its fields as arguments, but has no signature in the source.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_", "!^blocks$"]
            line_length: 80
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Guides:
      - index.md
      - guides/draft-a-study.md
      - guides/build-a-card.md
      - guides/use-a-ppi.md
      - guides/use-a-formula.md
      - guides/existing-card.md
      - guides/edit-in-excel.md
      - guides/refit-a-card.md
      - guides/set-the-cut-off.md
      - guides/shorten-the-interview.md
      - guides/go-to-the-field.md
      - guides/score-a-registry.md
      - guides/select-beneficiaries.md
      - guides/estimate-poverty.md
      - guides/plan-a-sample.md
      - guides/simulate-a-budget.md
      - guides/compare-methods.md
      - guides/chronic-poverty.md
      - guides/python.md
      - guides/stata.md
  - Reference:
      - reference/cli.md
      - reference/functions.md
      - reference/classes.md
      - reference/study.md
      - reference/values.md
      - reference/expressions.md
      - reference/card.md
      - reference/card-table.md
      - reference/coefficients.md
      - reference/data-files.md
      - reference/scoring.md
      - reference/selection.md
      - reference/exports.md
      - reference/forms.md
      - reference/outputs.md
      - reference/limits.md
  - Methods:
      - How it works:
          - methods/index.md
          - methods/drafting.md
          - The joint method: methods/joint.md
          - methods/duong.md
          - methods/baulch.md
          - methods/short-interview.md
          - methods/validation.md
          - methods/refit.md
          - methods/recoding.md
          - methods/monitoring.md
          - methods/simulation.md
          - methods/statistics.md
      - Evidence:
          - methods/accuracy.md
          - methods/monitoring-errors.md
          - methods/speed.md
          - methods/export-checks.md
