"""Random conformance programs: a builder for each tier, and the oracle that screens them."""
