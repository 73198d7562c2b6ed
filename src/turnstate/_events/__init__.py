"""All that is stored, and so can never change: kinds of event, stored requests, fingerprints."""
