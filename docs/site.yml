# Zensical's settings, in MkDocs' format. make_site.py adds the navigation and builds the site.
site_name: ireval
site_description: Score, compare and explain search runs, classifiers and raters.
use_directory_urls: false # so that the site can be read straight from the disk

validation:
  invalid_links: true
  invalid_link_anchors: true

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.indexes]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  search: {}
  mkdocstrings:
    handlers:
      python:
        options:
          docstring_style: numpy
          docstring_section_style: list
          filters: ["!^_"]
          inherited_members: true
          members_order: source
          merge_init_into_class: true
          separate_signature: true
          show_bases: false
          show_root_full_path: false
          show_root_heading: true
          show_signature_annotations: true
          show_source: false
          signature_crossrefs: true
