"""What every other folder needs: errors, JSON data and ranges of event numbers."""
