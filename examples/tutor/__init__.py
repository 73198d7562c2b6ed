"""A maths tutor whose memory is a typed record, and whose moves are chosen in code."""
