"""Other open-world classifiers on OWL's splits: `python -m benchmarks.peers`.

The peers' environments hold neither OWL nor its dependencies, so this file, `protocol`, `catalogue` and `worker`
import the standard library only.
"""
