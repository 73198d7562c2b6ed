"""Work on whole conversations: importing, comparing, diagnosing and auditing them."""
