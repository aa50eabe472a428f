"""One module a method, each with an `Adapter` that meets `protocol.Peer`. Only the worker imports them."""
