"""QUBOs and the samplers that solve them."""
