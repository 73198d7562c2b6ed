"""An HTTP proxy that sends each model call through a session.

A call flows through these modules in order: `server` (who may call, and what is a model call),
`incoming` (its body), `sessions` (whose it is), `turn` (the log and the request, with no network),
`relay` (sending it, and passing the answer on). Only `relay`, `server` and `upstream` are async.

Two rules hold throughout. The proxy is never the reason that work stops, unless going on would let
out what a mask should have hidden. And it never translates between protocols.
"""
