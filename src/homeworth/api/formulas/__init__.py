"""`formula`, in its three forms."""
