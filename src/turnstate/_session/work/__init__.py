"""The calls that change the working set: entries, plans, threads and the model's own tools."""
