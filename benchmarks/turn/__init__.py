"""The cost of one turn, side by side with other stores. `make bench` runs it."""
