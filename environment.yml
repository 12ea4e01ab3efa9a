# From this folder: conda env create -f environment.yml && conda activate medeval
name: medeval
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - openjdk=17
  - pip
  - pip:
      - --constraint requirements/light.txt
      - --editable .[lab]
