"""Files to runs: table formats, toolkit layouts and the catalogue of public files."""
