"""Results as files: saved in full, or as a spec, a table or a stand-alone script."""
