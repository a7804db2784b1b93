site_name: argbest
exclude_docs: "*.py"
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_source: false
            show_root_heading: true
            docstring_options: {warn_unknown_params: false}
nav:
  - index.md
  - guides/guarantees.md
  - Tutorials:
      - tutorials/factors.md
      - tutorials/mixture.md
      - tutorials/experimenter.md
      - tutorials/ab-test.md
      - tutorials/breeder.md
      - tutorials/models.md
      - tutorials/researcher.md
  - What you know:
      - guides/factors.md
      - guides/history.md
      - guides/classes.md
  - What you ask:
      - guides/questions.md
      - guides/objectives.md
      - guides/ab-tests.md
      - guides/evaluations.md
      - guides/pairwise.md
  - How you work:
      - guides/studies.md
      - guides/web.md
      - guides/analysis.md
      - guides/python.md
      - guides/tuning.md
      - guides/running.md
      - guides/files.md
      - guides/reports.md
  - Research:
      - theory/papers.md
      - theory/measures.md
      - theory/factors.md
      - guides/simulation.md
      - guides/hunt.md
      - guides/extending.md
  - Reference:
      - reference/overview.md
      - reference/commands.md
      - reference/combinations.md
      - reference/api.md
      - reference/learners.md
      - reference/limits.md
      - reference/architecture.md
      - reference/study-format.md
  - Proofs:
      - proofs/ab-tests.md
      - proofs/blocks.md
      - proofs/dec.md
      - proofs/decoding.md
      - proofs/expected-pulls.md
      - proofs/final.md
      - proofs/fixed-budget.md
      - proofs/lower-bounds.md
      - proofs/history.md
      - proofs/independent-arms.md
      - proofs/medians.md
      - proofs/pairs.md
      - proofs/pairwise.md
      - proofs/queries.md
      - proofs/questions.md
      - proofs/fronts.md
      - proofs/shapes.md
      - proofs/studies.md
      - proofs/table.md
      - proofs/top-share.md
  - Figures:
      - figures/factors.md
      - figures/history.md
      - figures/proven.md
      - figures/analysis.md
      - figures/evaluations.md
      - figures/tuning.md
      - figures/timing.md
      - figures/speed.md
