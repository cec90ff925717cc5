"""Steps that complete, scale or recode each gene."""
