# What Hayate builds with, for systems without apt:
#   conda env create -f environment.yml && conda activate hayate && ./run
name: hayate
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.22
  - ninja
  # The library
  - eigen
  - fmt
  - libhwy
  - onednn=*=omp*
  # File readers, downloads and weight files
  - libarchive
  - libcurl
  - nlohmann_json
  - openssl
  - zlib
  # Trainers, tests and benchmarks
  - benchmark
  - catch2
  - cli11
  - libboost-devel # the host runner's fibers, where there is a CUDA toolkit
  - python >=3.11
