"""The paper's section 4 on LFW: fast, robust and fallback detection before a gender classifier."""
