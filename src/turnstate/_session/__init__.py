"""The shell around the core: it reads the clock, takes the locks and does the I/O."""
