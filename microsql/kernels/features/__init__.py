"""New features from genes: fuzzy memberships and textures."""
