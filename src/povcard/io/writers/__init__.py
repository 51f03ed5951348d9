"""Writers of output files, which never replace other work by accident."""
